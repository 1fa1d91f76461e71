package config_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
)

func TestAMistakeQuotesTheLineAsItWasWritten(t *testing.T) {
	wantMistakes(t, config.Options{Environ: []string{"KEY=two\nlines of hunter2"}}, []string{drivers + `streams:
  s:
    from: in
    steps:
      - bloblang: |
          root.a = """${KEY}""" + * 1
rules:
  - {from: s, when: "a == '${UNSET:-x}' and b = 1", send: [{to: "${KEY}"}]}
`},
		`a.yaml:8:35: streams.s.steps[0].bloblang: mapping:1:25: found "*", want a value`,
		`  root.a = """${KEY}""" + * 1`,
		`                          ^`,
		`a.yaml:10:47: rules[0].when: condition:1:26: a single "=" does not compare; write "=="`,
		`  a == '${UNSET:-x}' and b = 1`,
		`                           ^`,
		`a.yaml:10:65: rules[0].send[0].to: there is no sink named "${KEY}"`,
	)
}

func TestNoMistakeShowsAVariable(t *testing.T) {
	rule := func(settings string) string { return "rules: [{from: in, send: [{to: out}], " + settings + "}]" }
	action := func(settings string) string { return "rules: [{from: in, send: [{to: out, " + settings + "}]}]" }
	for _, job := range []string{
		rule(`when: "a == '${S}' and ="`),
		rule(`when: "${S} ${S}"`),
		rule(`when: "x${S}(1)"`),
		rule(`when: "a =~ '(${S}'"`),
		rule(`expire: {at: "${S}[", after: 1h}`),
		rule(`dedupe: {key: "a ${S} +", for: 1h}`),
		rule(`dedupe: {syntax: bloblang, key: "${! ${S}( }", for: 1h}`),
		action(`body: {a: ["{{ '${S}' + }}"]}`),
		action(`body: "{{ ${S}(1) }}"`),
		action(`url: "http://h{{ '${S}' }}x y"`),
		action(`headers: {Content-Type: "${S};;"}, body: x`),
		action(`syntax: bloblang, body: "${! \"${S}\".nope() }"`),
		`rules: [{from: "${S}", send: [{to: out}]}]`,
		oneRule + `streams: {s: {from: in, steps: [{bloblang: "root = this.${S}()"}]}}`,
	} {
		for _, secret := range []string{"hunter2", `hunter2"swordfish`, "hunter2' swordfish", "swordfish-hunter2\\", strings.Repeat("swordfish", 30)} {
			_, err := registry().Load(withFiles(t, config.Options{Environ: []string{"S=" + secret}}, drivers+job))
			if err == nil || strings.Contains(err.Error(), "unter2") || strings.Contains(err.Error(), "wordfis") {
				t.Errorf("%s with %q gave: %v", job, secret, err)
			}
		}
	}
}

func TestATemplatesErrorShowsNoVariable(t *testing.T) {
	job := load(t, config.Options{Environ: []string{"S=hunter2"}},
		drivers+`rules: [{from: in, send: [{to: out, url: "http://h/{{ nope + '${S}' }}"}]}]`)
	_, err := job.Config.Rules[0].Send[0].URL.Render(nil, new(event.Event))
	if !errors.Is(err, template.ErrMissing) || !strings.HasSuffix(err.Error(), "nope + '${S}'") || job.Routes[0].EventChoosesHost {
		t.Errorf("got %v, by the route %+v", err, job.Routes[0])
	}
}

func TestConvertNeedsNoVariableOfAMapping(t *testing.T) {
	var native strings.Builder
	err := registry().Convert(&native, withFiles(t, config.Options{}, drivers+oneRule+"streams: {s: {from: in, steps: [{bloblang: 'root.a = ${N}'}]}}"))
	if err != nil || !strings.Contains(native.String(), "root.a = ${N}") {
		t.Errorf("got %s, %v", &native, err)
	}
}
