package config_test

import (
	"fmt"
	"log"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source/file"
)

// A host's own kind of file becomes a native job, and its mistakes keep their lines.
func ExampleFormat() {
	const skeleton = `
sources: {readings: {file: {path: readings.jsonl}}}
sinks: {desk: {http: {url: "https://desk.example/alarms"}}}
rules: [{from: readings, send: [{to: desk}]}]`

	translate := func(in config.Input) (config.Translation, error) {
		if len(in.Files) == 0 {
			return config.Translation{}, nil
		}
		var written struct {
			Alarm *config.Node `yaml:"alarm"`
		}
		if err := config.Decode(in.Files[0], &written); err != nil {
			return config.Translation{}, err
		}
		native, err := config.Parse("skeleton", []byte(skeleton))
		if err != nil {
			return config.Translation{}, err
		}
		rules := native.Get("rules")
		rule := rules.All()[0].With(written.Alarm.As("when"))
		return config.Translation{Native: native.With(rules.With(rule))}, nil
	}
	registry := config.Registry{Formats: []config.Format{{Name: "alarm", Keys: []string{"alarm"}, Translate: translate}}}
	config.AddSource(&registry, "file", file.New)
	config.AddSink(&registry, "http", http.New)

	for _, text := range []string{"alarm: bar > 7", "alarm: bar > 7\ncolor: red"} {
		doc, err := config.Parse("pump.yaml", []byte(text))
		if err != nil {
			log.Fatal(err)
		}
		job, err := registry.Load(config.Options{Documents: []*config.Node{doc}})
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(job.Config.Rules[0].When)
	}
	// Output:
	// bar > 7
	// pump.yaml:2:1: color: unknown key; use one of alarm
}
