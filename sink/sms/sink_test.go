package sms_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sms"
)

const phone = "+12025550123"

func open(t *testing.T, cfg sms.Config) *sms.Sink {
	t.Helper()
	s, err := sms.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func text(body string) sink.Notification {
	return sink.Notification{IdempotencyKey: "key", Body: []byte(body)}
}

func deliver(t *testing.T, s *sms.Sink, body string) {
	t.Helper()
	if err := s.Send(t.Context(), text(body)); err != nil {
		t.Errorf("Send: %v", err)
	}
}

func verdict(err error) string {
	switch _, throttled := sink.RetryDelay(err); {
	case err == nil:
		return "sent"
	case sink.IsPermanent(err):
		return "final"
	case throttled:
		return "pause"
	}
	return "retry"
}

func TestNewReportsEveryMistake(t *testing.T) {
	for _, c := range []struct {
		cfg  sms.Config
		want []string
	}{
		{sms.Config{}, []string{"smpp"}},
		{sms.Config{MaxParts: 256, To: []string{phone, "me"}, SMPP: &sms.SMPP{
			Address: "smpp://a:hunter2@b", Password: "hunter2\n", From: "Far too long a name", Window: -1,
		}}, []string{"max_parts", "to[1]", "smpp.address", "smpp.system_id", "smpp.password", "smpp.from", "smpp.window"}},
		{sms.Config{MaxParts: 11, Twilio: &sms.Twilio{AuthToken: "hunter2", URL: "ftp://localhost"}},
			[]string{"max_parts", "twilio.account_sid", "twilio.from", "twilio.url"}},
	} {
		_, err := sms.New(c.cfg)
		for _, field := range c.want {
			if err == nil || !strings.Contains(err.Error(), field) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("New: %v\nwant a mistake in %s, and no secret", err, field)
			}
		}
	}
}

func TestAnEventNamesOneNumberAtMost(t *testing.T) {
	cfg := smppAt("127.0.0.1") // never dialled
	cfg.To = []string{phone, "+1 202 555 0123", "020 7946 0000"}
	s := open(t, cfg)
	if got, err := s.Recipients(text("hi")); !slices.Equal(got, []string{phone, "02079460000"}) {
		t.Errorf("Recipients = %q, %v", got, err)
	}
	to := func(typed string) ([]string, error) {
		return s.Recipients(sink.Notification{Args: event.Fields{{Name: "to", Value: typed}}})
	}
	if got, err := to(" +1 (202) 555-0199\r\n"); !slices.Equal(got, []string{"+12025550199"}) {
		t.Errorf("Recipients = %q, %v", got, err)
	}
	for _, typed := range []string{
		"", "null", "111,222", "111;222", "111\n222", "111\x00", phone + " " + phone, "2025550123 2025550199", "+44 (0)20 7946 0000",
	} {
		if got, err := to(typed); !sink.IsPermanent(err) {
			t.Errorf("%q gave %q, %v", typed, got, err)
		}
	}
	if _, err := s.Preview(text(" \n")); !sink.IsPermanent(err) {
		t.Errorf("an empty text gave %v", err)
	}
}
