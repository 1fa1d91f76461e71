package config_test

import (
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/schema/schematest"
	"github.com/tocsin/tocsin/sink"
)

func TestSchemaHasAHostsOwnDriversAndNoOthers(t *testing.T) {
	type escalation struct {
		Team string      `yaml:"team" validate:"required,min=3"`
		Then *escalation `yaml:"then"`
	}
	type pagerConfig struct {
		First   escalation        `yaml:"first"`
		Tone    string            `yaml:"tone" validate:"omitempty,oneof=soft 'very loud' 11"`
		Volume  uint8             `yaml:"volume" validate:"omitempty,gte=3,lt=12"`
		Floors  []int             `yaml:"floors" validate:"max=2,dive,gt=0"`
		Labels  map[string]string `yaml:"labels" validate:"dive,keys,min=9,endkeys,max=3"`
		Backup  *escalation       `yaml:"backup" validate:"-"`
		Hidden  string            `yaml:"-"`
		Default bool
	}
	var registry config.Registry
	config.AddSink(&registry, "pager", func(pagerConfig) (sink.Func, error) { return nil, nil })
	text, err := registry.Schema(nil)
	if err != nil {
		t.Fatal(err)
	}
	schema := schematest.Compile(t, text)
	for settings, isRight := range map[string]bool{
		"first: {team: ops, then: {team: dev}}": true, "first: {team: '${T}'}": true, "first: {team: x}": false, "first: {}": false,
		"tone: very loud": true, "tone: 11": true, "tone: very": false,
		"volume: 0": true, "volume: 11": true, "volume: 2": false, "volume: 12": false,
		"floors: 1": true, "floors: [1, '2']": true, "floors: 0": false, "floors: [1, 2, 3]": false, "floors: [~]": false,
		"labels: {a: abc}": true, "labels: {a: abcd}": false,
		"backup: {}": true, "backup: {teem: ops}": false,
		"default: 'ON'": true, "default: 2": false, "hidden: x": false,
	} {
		if err := schematest.Validate(t, schema, "sinks: {s: {pager: {"+settings+"}}}"); (err == nil) != isRight {
			t.Errorf("%s: got %v", settings, err)
		}
	}
	for _, job := range []string{"sinks: {s: {http: {}}}", "sources: {s: {pager: {}}}", "store: {bolt: {}}"} {
		if schematest.Validate(t, schema, job) == nil {
			t.Errorf("%s passes, though the registry has no such driver", job)
		}
	}
}
