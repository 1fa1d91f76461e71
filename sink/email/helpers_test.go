package email_test

import (
	"cmp"
	"net"
	"net/netip"
	"net/textproto"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/email"
)

const sender, ops, password = "plant@example.com", "ops@example.com", "open-sesame-7"

func configFor(port int) email.Config {
	return email.Config{Host: "127.0.0.1", Port: port, From: sender, To: []string{ops}}
}

func open(t *testing.T, cfg email.Config) *email.Sink {
	t.Helper()
	out, err := email.New(cfg)
	must(t, err)
	t.Cleanup(func() { must(t, out.Close()) })
	return out
}

func with(name, value string) sink.Notification {
	return sink.Notification{Args: event.Fields{{Name: name, Value: value}}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRetry(t *testing.T, err error) {
	t.Helper()
	if err == nil || sink.IsPermanent(err) {
		t.Fatalf("got %v, want an error that is not permanent", err)
	}
}

// In a script these stand for no reply, and for a hang-up before or after one.
const stall, hangUp, thenHangUp = "stall", "hang up", "250 and goodbye"

// A script gives the replies that are not the usual, by command.
// The greeting is "hello" and the end of a message ".".
type script map[string]string

// A scripted server fails in ways that Mailpit cannot.
type scripted struct {
	script
	port                  int
	connections, messages atomic.Int32
	stalled               chan struct{}
}

func serve(t *testing.T, replies script) *scripted {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	s := &scripted{script: replies, port: int(netip.MustParseAddrPort(l.Addr().String()).Port()), stalled: make(chan struct{}, 1)}
	var wg sync.WaitGroup
	wg.Go(func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			s.connections.Add(1)
			wg.Go(func() { s.talk(textproto.NewConn(conn)) })
		}
	})
	t.Cleanup(func() {
		_ = l.Close()
		wg.Wait() // for ever, if the sink leaks a connection
	})
	return s
}

func (s *scripted) talk(conn *textproto.Conn) {
	defer conn.Close()
	usual := script{"hello": "220 ready", "EHLO": "250-hi\r\n250 AUTH PLAIN", "AUTH": "235 in", "DATA": "354 go on", "QUIT": "221 bye"}
	for command, line := "hello", ""; ; {
		reply := cmp.Or(s.script[command], usual[command], "250 ok")
		switch reply {
		case hangUp:
			return
		case stall:
			s.stalled <- struct{}{}
			_, _ = conn.ReadLine()
			return
		}
		if conn.PrintfLine("%s", strings.ReplaceAll(reply, "$LINE", line)) != nil || reply == thenHangUp {
			return
		}
		var err error
		if strings.HasPrefix(reply, "354") {
			_, err = conn.ReadDotBytes()
			s.messages.Add(1)
			line = "."
		} else {
			line, err = conn.ReadLine()
		}
		if err != nil {
			return
		}
		command, _, _ = strings.Cut(line, " ")
	}
}
