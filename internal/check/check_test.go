package check_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/tlsconf"
)

func TestMistakesAreNamedAsAFileSpellsThem(t *testing.T) {
	type Server struct {
		Address string `yaml:"address,omitempty" validate:"hostname_port"`
	}
	type config struct {
		Server   `yaml:",inline"`
		TLS      tlsconf.Client `yaml:"tls"`
		Password string         `yaml:"password" validate:"min=8"`
	}
	err := check.Struct(config{Server{"nowhere"}, tlsconf.Client{CertFile: "cert.pem"}, "hunter2"})
	err = check.Under("sinks.out", fmt.Errorf("wrapped: %w", errors.Join(err, errors.New("is odd"))))
	const want = `sinks.out.address: must be a host and port, such as 127.0.0.1:6379
sinks.out.tls.key_file: is required with cert_file
sinks.out.password: must be at least 8 character(s) long
sinks.out: is odd`
	if err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func TestSuggest(t *testing.T) {
	known := slices.Values([]string{"to", "headers", "CONDITION"})
	for typed, want := range map[string]string{
		"header": `; did you mean "headers"?`, "condtion": `; did you mean "CONDITION"?`, "xy": "", "timeout": "",
	} {
		if got := check.Suggest(typed, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestASuggesterGivesUpAfterAHundredMistakes(t *testing.T) {
	var s check.Suggester
	hints := 0
	for range 1000 {
		if s.Suggest("sinc", slices.Values([]string{"sink"})) != "" {
			hints++
		}
	}
	if hints != 100 {
		t.Errorf("got %d hints", hints)
	}
}
