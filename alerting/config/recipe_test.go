package config_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/document"
)

func TestAJobLetsGoOfItsDocument(t *testing.T) {
	var root weak.Pointer[document.Node]
	r := registry()
	r.Formats = []config.Format{{Name: "watched", Keys: []string{"rules"}, Translate: func(in config.Input) (config.Translation, error) {
		root = weak.Make(in.Files[0])
		return config.Translation{Native: in.Files[0]}, nil
	}}}
	job, err := r.Load(withFiles(t, config.Options{Environ: []string{"TOKEN=a-long-token"}}, `
store: {shared: {}}
sources: {in: {fake: {token: "${TOKEN}"}}}
sinks: {out: {fake: {}}}
rules:
  - from: in
    when: id != '${TOKEN}'
    dedupe: {key: id, for: 1h}
    send: [{to: out, url: "http://example.com/${TOKEN}", body: {key: "${TOKEN}"}}]
`))
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GC(); root.Value() != nil {
		t.Error("the job keeps its document in memory")
	}
	runtime.KeepAlive(job)
}

func TestALongJobIsConvertedWhole(t *testing.T) {
	var sinks, rules strings.Builder
	for i := range 250 {
		fmt.Fprintf(&sinks, "  s%d:\n    fake: {}\n", i)
		fmt.Fprintf(&rules, "  - from: in\n    send:\n      - to: s%d\n    when: |\n      id == %[1]d\n", i)
	}
	native := "sources:\n  in:\n    fake: {}\nsinks:\n" + sinks.String() + "rules:\n" + rules.String() + "store: memory\n"
	var converted strings.Builder
	if err := registry().Convert(&converted, withFiles(t, config.Options{}, native)); err != nil || converted.String() != native {
		t.Errorf("got %v and\n%s", err, &converted)
	}
}
