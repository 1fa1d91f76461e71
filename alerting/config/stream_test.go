package config_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
)

func TestOnlyWhatLeadsToARuleIsOpened(t *testing.T) {
	job := load(t, config.Options{}, `
sources:
  north: {fake: , into: all}
  south: {fake: , into: all}
  paused: {fake: }
streams:
  loud: {from: all, steps: [{filter: shout(level) == 'high!'}]}
  quiet: {from: paused, steps: [{filter: "= not checked"}]}
sinks: {out: {fake: }}
rules:
  - {from: loud, send: [{to: out}]}
  - {name: off, enabled: false, from: quiet, send: [{to: out}]}
silences:
  - {rule: off, until: 2999-01-01T00:00:00Z}
`, `silences: [{from: "2999-01-01 01:00+01:00", until: 2999-01-02T00:00:00Z}]`)
	cfg := job.Config
	var streams []string
	for _, s := range cfg.Streams {
		streams = append(streams, s.Name)
	}
	got := fmt.Sprintln(slices.Sorted(maps.Keys(cfg.Sources)), streams, job.Reads[0].Into[0], len(cfg.Silences), cfg.Silences[0].From.UTC(), len(cfg.Functions))
	if want := "[north south] [loud all] all 1 2999-01-01 00:00:00 +0000 UTC 1\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestMistakesInStreamsAndNoiseControl(t *testing.T) {
	wantMistakes(t, config.Options{}, []string{drivers + `streams:
  a: {from: b}
  b: {from: a}
  c:
    from: in
    steps:
      - {filter: x, map: {}}
      - {dedupe: {key: id}}
      - {dedupe: {key: "${! this.id }", for: 1h}}
      - {fliter: x}
rules:
  - {from: c, throttle: {key: id}, send: [{to: out, resolved_body: x}]}
  - {from: a, dedupe: {for: 1h, syntax: jq}, send: [{to: out}]}
silences:
  - {until: 2999-01-01}
`},
		`a.yaml:5:13: streams.b.from: makes a loop: "a" is derived from this stream`,
		`a.yaml:9:9: streams.c.steps[0]: must be exactly one of filter, map, bloblang and dedupe`,
		`a.yaml:10:10: streams.c.steps[1].dedupe.for: must be more than 0`,
		`a.yaml:11:24: streams.c.steps[2].dedupe.key: holds ${! ...}, which needs syntax: bloblang beside it`,
		`a.yaml:12:10: streams.c.steps[3].fliter: unknown key; did you mean "filter"?`,
		`a.yaml:14:15: rules[0].throttle.per: must be more than 0`,
		`a.yaml:14:68: rules[0].send[0].resolved_body: needs the rule to have a resolve`,
		`a.yaml:15:15: rules[1].dedupe.key: is required`,
		`a.yaml:15:41: rules[1].dedupe.syntax: must be native or bloblang`,
		`a.yaml:17:13: silences[0].until: must be a date and time with its zone, such as 2027-03-01T22:00:00Z or 2027-03-01 23:00+01:00`,
	)
}
