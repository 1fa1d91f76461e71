package smpp

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func FuzzReadPDU(f *testing.F) {
	f.Add(pdu{command: submitSM | response, sequence: 1, body: []byte("id\x00")}.appendTo(nil))
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
	f.Add(make([]byte, headerSize))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, err := readPDU(bytes.NewReader(data)); err == nil && !bytes.HasPrefix(data, p.appendTo(nil)) {
			t.Errorf("read %+v from %x", p, data)
		}
	})
}

func FuzzSplit(f *testing.F) {
	for _, unit := range []string{"a", "€", "ж", "a😀", "\x1b"} {
		for _, count := range []int{70, 71, 160, 161, 500} {
			f.Add(strings.Repeat(unit, count), byte(0))
			f.Add(strings.Repeat(unit, count), byte(2))
		}
	}
	f.Fuzz(func(t *testing.T, s string, limit byte) {
		s, maxParts := strings.ToValidUTF8(s, "?"), int(limit)%MaxParts+1
		text := Split(s, maxParts)
		kept, marked := strings.CutSuffix(text.String(), CutMark)
		cut := marked && strings.HasPrefix(s, kept) && text.Parts() == maxParts
		if text.Parts() > maxParts || text.String() != s && !cut {
			t.Fatalf("Split(%q, %d) = %q", s, maxParts, text.parts)
		}
		for _, part := range text.parts {
			octets := len(text.alphabet.encode(nil, part))
			if text.alphabet == gsm7 {
				octets = (7*octets + 7) / 8
			}
			if text.Parts() > 1 {
				octets += 6
			}
			if octets > 140 || !utf8.ValidString(part) {
				t.Errorf("the part %q takes %d octets", part, octets)
			}
		}
	})
}

// bindTo returns a session whose server accepts the bind and leaves the rest to serve.
func bindTo(t *testing.T, serve func(conn net.Conn, request pdu)) *Session {
	t.Helper()
	client, server := net.Pipe()
	go func() {
		for p, err := readPDU(server); err == nil; p, err = readPDU(server) {
			if p.command == bindTransmitter {
				_, _ = server.Write(pdu{command: p.command | response, sequence: p.sequence}.appendTo(nil))
			} else {
				serve(server, p)
			}
		}
	}()
	s, err := Bind(context.Background(), client, Options{Timeout: 15 * time.Second, EnquireLink: 30 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func TestASilentLinkIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := bindTo(t, func(net.Conn, pdu) {})
		if time.Sleep(44 * time.Second); s.Ended() {
			t.Error("the session ended before its check had timed out")
		}
		if time.Sleep(2 * time.Second); !s.Ended() {
			t.Error("the session outlived an unanswered check")
		}
	})
}

func TestAGenericNackIsNeverASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := bindTo(t, func(conn net.Conn, p pdu) {
			_, _ = conn.Write(pdu{command: genericNack, sequence: p.sequence}.appendTo(nil))
		})
		if err := s.Submit(t.Context(), Address{}, Address{}, Split("hi", 1), 0, 0); !errors.Is(err, unknownError) {
			t.Errorf("Submit: %v", err)
		}
	})
}
