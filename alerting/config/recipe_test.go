package config_test

import (
	"runtime"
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
