package config

import (
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/document"
)

// The native format mirrors [alerting.Config] key for key, so that the field
// which an engine's error names is found in the file.
type (
	jobSpec struct {
		// Each source and sink, and the store, is a driver's name over its settings.
		Sources      map[string]*document.Node `yaml:"sources"`
		Sinks        map[string]*document.Node `yaml:"sinks"`
		Store        *document.Node            `yaml:"store"`
		Rules        []ruleSpec                `yaml:"rules"`
		Capacity     alerting.Capacity         `yaml:"capacity"`
		DrainTimeout time.Duration             `yaml:"drain_timeout"`
	}

	ruleSpec struct {
		Name    string                          `yaml:"name"`
		Enabled document.Located[bool]          `yaml:"enabled"`
		From    string                          `yaml:"from"`
		When    text                            `yaml:"when"`
		Expire  document.Located[expiry.Config] `yaml:"expire"`
		Send    []document.Located[actionSpec]  `yaml:"send"`
	}

	actionSpec struct {
		Name    string          `yaml:"name"`
		To      string          `yaml:"to"`
		Method  string          `yaml:"method"`
		URL     text            `yaml:"url"`
		Args    map[string]text `yaml:"args"`
		Headers map[string]text `yaml:"headers"`
		Body    *document.Node  `yaml:"body"`
		OrderBy text            `yaml:"order_by"`
		Retry   alerting.Retry  `yaml:"retry"`
	}

	text = document.Located[string]
)

// nativeKeys mark a file as native. Any one will do, since a job may be spread
// over several files.
func nativeKeys() []string { return document.Keys[jobSpec]() }

func (r *ruleSpec) enabled() bool { return r.Enabled.Or(true) }
