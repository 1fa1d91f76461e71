package email

import (
	"errors"
	"slices"
	"testing"

	"github.com/tocsin/tocsin/internal/check"
)

func TestOnlyLoopbackIsUnencryptedByDefault(t *testing.T) {
	for _, c := range []struct {
		given    Config
		security Security
		port     int
	}{
		{Config{Host: "smtp.example.com"}, StartTLS, 587},
		{Config{Host: "smtp.example.com", Port: 25}, StartTLS, 25},
		{Config{Host: "smtp.example.com", Port: 465}, ImplicitTLS, 465},
		{Config{Host: "smtp.example.com", Security: ImplicitTLS}, ImplicitTLS, 465},
		{Config{Host: "localhost.example.com"}, StartTLS, 587},
		{Config{Host: "localhost"}, NoTLS, 25},
		{Config{Host: "::1", TLS: &TLS{}}, StartTLS, 587},
	} {
		if got := c.given.withDefaults(); got.Security != c.security || got.Port != c.port {
			t.Errorf("%+v: %s on %d, want %s on %d", c.given, got.Security, got.Port, c.security, c.port)
		}
	}
}

func TestNewReportsEveryMistake(t *testing.T) {
	_, err := New(Config{
		Host: "smtp.example.com:25", Port: 70000, Security: NoTLS, TLS: &TLS{CAFile: "missing.pem"},
		Password: "secret", From: "plant", To: []string{"a@example.com, b@example.com", "c"},
	})
	var fields []string
	for _, err := range check.Split(err) {
		if mistake, ok := errors.AsType[*check.FieldError](err); ok {
			fields = append(fields, mistake.Field)
		}
	}
	slices.Sort(fields)
	if want := []string{"from", "host", "port", "security", "tls", "tls.ca_file", "to[1]", "username"}; !slices.Equal(fields, want) {
		t.Errorf("mistakes in %q, want %q:\n%v", fields, want, err)
	}
}
