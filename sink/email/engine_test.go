package email_test

import (
	"context"
	"encoding/json"
	"html"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/internal/mailtest"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

type fields = map[string]template.Templater

func field(src string) template.Templater { return template.Must(template.Field(src)) }

// notify passes an event {"v": value} for each value through an engine, and returns the mail.
func notify[V any](t *testing.T, server *mailtest.Server, action alerting.Action, values ...V) []mailtest.Message {
	t.Helper()
	events := source.NewPush()
	action.To = "mail"
	engine, err := alerting.New(alerting.Config{
		Store:   memory.New(),
		Sources: map[string]source.Source{"in": events},
		Sinks:   map[string]sink.Sink{"mail": open(t, configFor(server.Port))},
		Rules:   []alerting.Rule{{Name: "all", From: "in", Send: []alerting.Action{action}}},
	})
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- engine.Run(ctx) }()
	for _, value := range values {
		data, err := json.Marshal(map[string]V{"v": value})
		must(t, err)
		must(t, events.Submit(ctx, data))
	}
	stop()
	must(t, <-ended)
	return server.Messages()
}

func recipientsOf(messages []mailtest.Message) []string {
	var all []string
	for _, m := range messages {
		for _, to := range slices.Concat(m.To, m.Cc, m.Bcc) {
			all = append(all, to.Address)
		}
	}
	slices.Sort(all)
	return all
}

func TestAnEventCannotAddAHeader(t *testing.T) {
	subjects := map[string]string{
		"a\r\nBcc: x@example.com":                         "a Bcc: x@example.com",
		"b\nContent-Type: text/html\n\n<b>hi</b>":         "b Content-Type: text/html <b>hi</b>",
		"c\rX-Added: 1\x00\u2028é":                        "c X-Added: 1 é",
		"=?utf-8?q?d=0D=0AX-Added:_1?=":                   "=?utf-8?q?d=0D=0AX-Added:_1?=",
		"e\r\n.\r\nRCPT TO:<x@example.com>\n.\nDATA\r.\r": "e . RCPT TO:<x@example.com> . DATA .",
		strings.Repeat("f", 600):                          strings.Repeat("f", 499) + "…",
	}
	messages := notify(t, mailtest.Start(t), alerting.Action{
		Args:    fields{"subject": field("{{ v }}")},
		Headers: fields{"X-Note": field("{{ v }}")},
		Body:    template.Must(template.Text("{{ v }}")),
	}, slices.Collect(maps.Keys(subjects))...)

	wantHeaders := []string{
		"Auto-Submitted", "Content-Transfer-Encoding", "Content-Type", "Date", "From", "Message-Id",
		"Mime-Version", "Received", "Return-Path", "Subject", "To", "X-Note",
	}
	var got []string
	for _, m := range messages {
		got = append(got, m.Subject)
		if names := slices.Sorted(maps.Keys(m.Header)); !slices.Equal(names, wantHeaders) || m.HTML != "" {
			t.Errorf("%q has headers %q and HTML %q", m.Subject, names, m.HTML)
		}
	}
	slices.Sort(got)
	if want := slices.Sorted(maps.Values(subjects)); !slices.Equal(got, want) {
		t.Errorf("subjects are %q, want %q", got, want)
	}
	if got := recipientsOf(messages); !slices.Equal(got, slices.Repeat([]string{ops}, len(subjects))) {
		t.Errorf("recipients are %q", got)
	}
}

func TestAnEventCannotAddARecipient(t *testing.T) {
	for to, good := range map[string]string{
		"{{ v }}": ops, "{{ v }}@example.com": "ops", "Ops <{{ v }}>": ops, "{{ [v] }}": ops,
		`["{{ v }}"]`: ops,
	} {
		t.Run(to, func(t *testing.T) {
			messages := notify(t, mailtest.Start(t), alerting.Action{Args: fields{"to": field(to)}},
				"x@example.com,y@example.com", "x@example.com, y", "x@example.com>, <y@example.com",
				"x@example.com\r\nBcc: y@example.com", "x@example.com>\r\nRCPT TO:<y@example.com",
				`x@example.com","y@example.com`, `["x@example.com","y@example.com"]`, good)
			if got := recipientsOf(messages); !slices.Equal(got, []string{ops}) {
				t.Errorf("recipients are %q, want only %s", got, ops)
			}
		})
	}
}

func TestAWrongValueCostsTheWrittenRecipientsNothing(t *testing.T) {
	messages := notify(t, mailtest.Start(t), alerting.Action{Args: fields{"to": field("a@example.com, {{ v }}")}},
		"x@example.com, y@example.com", "", "b@example.com")
	want := []string{"a@example.com", "a@example.com", "a@example.com", "b@example.com"}
	if got := recipientsOf(messages); !slices.Equal(got, want) {
		t.Errorf("recipients are %q, want %q", got, want)
	}
}

func TestAnEventCannotAddHTML(t *testing.T) {
	const markup = `<html><a href='https://example.com'>click</a> & <script>go()</script></html>`
	send := func(src, contentType string) mailtest.Message {
		server := mailtest.Start(t)
		notify(t, server, alerting.Action{Body: template.Must(template.Body(strconv.Quote(src), contentType))}, markup)
		return server.Await(1)[0]
	}
	if m := send("{{ v }}", open(t, configFor(0)).Traits().ContentType); m.HTML != "" || m.Text != markup {
		t.Errorf("text became %+v", m)
	}
	m := send("<p>{{ v }}</p>", "text/html")
	if strings.Count(m.HTML, "<") != 2 || html.UnescapeString(m.HTML) != "<p>"+markup+"</p>" {
		t.Errorf("HTML is %q", m.HTML)
	}
}

func TestARefusedRecipientCostsTheOthersNothing(t *testing.T) {
	server := mailtest.Start(t, mailtest.Args("--smtp-allowed-recipients", `@example\.com$`))
	messages := notify(t, server, alerting.Action{Args: fields{"to": field("{{ v }}")}},
		[]string{"a@example.com", "b@example.org", "c@example.com"})
	if got := recipientsOf(messages); len(messages) != 2 || !slices.Equal(got, []string{"a@example.com", "c@example.com"}) {
		t.Errorf("%d messages to %q, want one each to a and c", len(messages), got)
	}
	if err := open(t, configFor(server.Port)).Send(t.Context(), with("to", "b@example.org")); !sink.IsPermanent(err) {
		t.Errorf("got %v, want a permanent error", err)
	}
}
