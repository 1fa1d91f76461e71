package email_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/mailtest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/email"
	"github.com/tocsin/tocsin/sink/sinktest"
)

func TestConformance(t *testing.T) {
	sinktest.Run(t, func(t *testing.T) sinktest.Fixture {
		server := mailtest.Start(t)
		cfg := configFor(server.Port)
		return sinktest.Fixture{
			Open: func() (sink.Sink, error) { return email.New(cfg) },
			Received: func() (bodies [][]byte, _ error) {
				for _, m := range server.Messages() {
					bodies = append(bodies, []byte(m.Text))
				}
				return bodies, nil
			},
			Break: func() func() { return server.Refuse(451) },
			Stall: server.Stall,
		}
	})
}

func TestEncryptsAndLogsIn(t *testing.T) {
	for security, option := range map[email.Security]mailtest.Option{
		email.StartTLS: mailtest.StartTLS(), email.ImplicitTLS: mailtest.ImplicitTLS(),
	} {
		t.Run(string(security), func(t *testing.T) {
			server := mailtest.Start(t, option, mailtest.Login("plant", password))
			good := loggedIn(server.Port)
			good.Security, good.TLS = security, &email.TLS{CAFile: server.TLS.CAFile}
			untrusting, mistaken, anonymous := good, good, good
			untrusting.TLS, mistaken.Password = nil, "not-this-one"
			anonymous.Username, anonymous.Password = "", ""
			for cause, cfg := range map[string]email.Config{"certificate": untrusting, "535": mistaken, "530": anonymous} {
				err := open(t, cfg).Send(t.Context(), sink.Notification{})
				if wantRetry(t, err); !strings.Contains(err.Error(), cause) {
					t.Errorf("got %v, want %q in it", err, cause)
				}
			}
			must(t, open(t, good).Send(t.Context(), sink.Notification{}))
			if got := server.Messages(); len(got) != 1 {
				t.Errorf("got %+v, want one message", got)
			}
		})
	}
}

func TestStartTLSNeverFallsBack(t *testing.T) {
	server := mailtest.Start(t)
	cfg := configFor(server.Port)
	cfg.Security = email.StartTLS
	wantRetry(t, open(t, cfg).Send(t.Context(), sink.Notification{}))
	if got := server.Messages(); len(got) != 0 {
		t.Errorf("sent in the clear: %+v", got)
	}
}

func TestAnyScriptArrives(t *testing.T) {
	server := mailtest.Start(t)
	cfg := configFor(server.Port)
	cfg.From = "Usine Zoë <plant@example.com>"
	text := strings.Repeat("ශ්\u200dරී ලංකා 警報 تنبيه 🔔 ", 15) + "end"
	n := with("subject", text)
	n.Recipient, n.Body = "ops@bücher.example", []byte(text+"\n"+strings.Repeat("x", 3000))
	must(t, open(t, cfg).Send(t.Context(), n))
	m := server.Await(1)[0]
	if m.Subject != text || m.Text != string(n.Body) || m.From.Name != "Usine Zoë" || m.To[0].Address != "ops@xn--bcher-kva.example" {
		t.Errorf("got %+v", m)
	}
}

func TestMessageIDFollowsKeyAndRecipient(t *testing.T) {
	server := mailtest.Start(t)
	for _, n := range []sink.Notification{
		{IdempotencyKey: "a"}, {IdempotencyKey: "a"}, {IdempotencyKey: "b"}, {IdempotencyKey: "a", Recipient: "x@example.com"}, {}, {},
	} {
		must(t, open(t, configFor(server.Port)).Send(t.Context(), n))
	}
	seen := map[string]int{}
	messages := server.Messages()
	for _, m := range messages {
		seen[m.MessageID]++
	}
	if len(seen) != 5 || seen[messages[0].MessageID] != 2 {
		t.Errorf("got %v, want only the first ID repeated", seen)
	}
}

func TestRecipients(t *testing.T) {
	cfg := configFor(serve(t, nil).port)
	cfg.To = []string{`"Ops, night" <b@example.com>, a@example.com`, "a@EXAMPLE.com"}
	out := open(t, cfg)
	both := []string{"a@example.com", "b@example.com"}
	for _, n := range []sink.Notification{{}, {Args: event.Fields{
		{Name: "to", Value: " b@example.com"}, {Name: "to", Value: "A <a@example.com>"}, {Name: "to", Value: "b@example.com"},
	}}} {
		if got, err := out.Recipients(n); !slices.Equal(got, both) {
			t.Errorf("%v: got %q, %v; want %q", n.Args, got, err, both)
		}
	}
	for _, to := range []string{
		"", "[]", "[1]", "[null]", "nobody", "a@example.com;b@example.com", "a@example.com b@example.com",
		"team: a@example.com, b@example.com;", `"a@example.com,b"@example.com`, `["a@example.com, b@example.com"]`,
		"<a@example.com>, <b@example.com>", strings.Repeat("a", 300) + "@example.com",
		`["a@example.com", "b@example.com"]`, "a@example.org (<b@example.com>",
	} {
		if got, err := out.Recipients(with("to", to)); err == nil {
			t.Errorf("%q: got %q, want an error", to, got)
		}
	}
}

func TestSendAndPreviewRefuseAlike(t *testing.T) {
	server := serve(t, nil)
	out := open(t, configFor(server.port))
	header := func(name, value string) sink.Notification {
		return sink.Notification{Headers: event.Fields{{Name: name, Value: value}}}
	}
	for _, n := range []sink.Notification{
		with("subjcet", "typo"), with("to", "nobody"), header("bcc", ops), header("X-A\r\nBcc", ops),
		header("X-Long", strings.Repeat("x", 1000)), header("Reply-To", ops+", "+sender),
	} {
		_, err := out.Preview(n)
		if !sink.IsPermanent(err) || !sink.IsPermanent(out.Send(t.Context(), n)) {
			t.Errorf("%+v was not refused for good", n)
		}
	}
	if n := server.connections.Load(); n != 0 {
		t.Errorf("made %d connections", n)
	}
}
