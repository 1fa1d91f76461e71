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
		Sources map[string]*document.Node `yaml:"sources"`
		Sinks   map[string]*document.Node `yaml:"sinks"`
		Store   *document.Node            `yaml:"store"`
		Streams map[string]streamSpec     `yaml:"streams"`
		// Each statement is its text, or a statementSpec.
		Statements   []*document.Node  `yaml:"statements"`
		Silences     []silenceSpec     `yaml:"silences"`
		Rules        []ruleSpec        `yaml:"rules"`
		Capacity     alerting.Capacity `yaml:"capacity"`
		DrainTimeout time.Duration     `yaml:"drain_timeout"`
		Redundancy   *document.Node    `yaml:"redundancy"`
		LogLevel     logLevel          `yaml:"log_level"`
	}

	streamSpec struct {
		From  string                       `yaml:"from"`
		Steps []document.Located[stepSpec] `yaml:"steps"`
		// Each field is its type, or a fieldSpec.
		Fields map[string]*document.Node `yaml:"fields"`
		Time   string                    `yaml:"time"`
	}

	fieldSpec struct {
		Type string `yaml:"type"`
		Path string `yaml:"path"`
	}

	statementSpec struct {
		Name     string `yaml:"name"`
		Text     string `yaml:"text"`
		Language string `yaml:"language"`
	}

	stepSpec struct {
		Filter   text           `yaml:"filter"`
		Map      *document.Node `yaml:"map"`
		Bloblang text           `yaml:"bloblang"`
		Dedupe   *dedupeSpec    `yaml:"dedupe"`
	}

	ruleSpec struct {
		Name     string                          `yaml:"name"`
		Enabled  document.Located[bool]          `yaml:"enabled"`
		From     string                          `yaml:"from"`
		When     text                            `yaml:"when"`
		Expire   document.Located[expiry.Config] `yaml:"expire"`
		Dedupe   *dedupeSpec                     `yaml:"dedupe"`
		Throttle *throttleSpec                   `yaml:"throttle"`
		Digest   *digestSpec                     `yaml:"digest"`
		Resolve  *resolveSpec                    `yaml:"resolve"`
		Send     []document.Located[actionSpec]  `yaml:"send"`
	}

	keySpec struct {
		Syntax syntax   `yaml:"syntax"`
		Key    keyParts `yaml:"key"`
	}

	dedupeSpec struct {
		Keyed keySpec       `yaml:",inline"`
		For   time.Duration `yaml:"for"`
	}

	throttleSpec struct {
		Keyed keySpec       `yaml:",inline"`
		Limit int           `yaml:"limit"`
		Per   time.Duration `yaml:"per"`
	}

	digestSpec struct {
		Keyed   keySpec       `yaml:",inline"`
		For     time.Duration `yaml:"for"`
		Samples int           `yaml:"samples"`
		Max     int           `yaml:"max"`
	}

	resolveSpec struct {
		Keyed  keySpec       `yaml:",inline"`
		When   text          `yaml:"when"`
		Within time.Duration `yaml:"within"`
	}

	silenceSpec struct {
		Rule  string    `yaml:"rule"`
		When  text      `yaml:"when"`
		From  time.Time `yaml:"from"`
		Until time.Time `yaml:"until"`
	}

	actionSpec struct {
		Name         string          `yaml:"name"`
		To           string          `yaml:"to"`
		Syntax       syntax          `yaml:"syntax"`
		Method       string          `yaml:"method"`
		URL          text            `yaml:"url"`
		Args         map[string]text `yaml:"args"`
		Headers      map[string]text `yaml:"headers"`
		Body         *document.Node  `yaml:"body"`
		ResolvedBody *document.Node  `yaml:"resolved_body"`
		// Template is a name in the registry over its settings, and makes the body.
		Template *document.Node `yaml:"template"`
		OrderBy  keyParts       `yaml:"order_by"`
		Retry    alerting.Retry `yaml:"retry"`
	}

	text     = document.Located[string]
	keyParts = document.Located[[]string]
)

// nativeKeys mark a file as native. Any one will do, since a job may be spread
// over several files.
func nativeKeys() []string { return document.Keys[jobSpec]() }

func (r *ruleSpec) enabled() bool { return r.Enabled.Or(true) }
