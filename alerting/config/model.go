package config

import (
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/logs"
)

// The native format mirrors [alerting.Config] key for key, so that the field
// which an engine's error names is found in the file. The schema takes its
// descriptions from the comments here, or else from those of the mirrored field.
type (
	jobSpec struct {
		// Sources are where events come from, by name. Each is a driver's name over its settings.
		Sources map[string]*document.Node `yaml:"sources"`
		// Sinks are where notifications go, by name. Each is a driver's name over its settings.
		Sinks map[string]*document.Node `yaml:"sinks"`
		// Store keeps failed deliveries and state. It is memory, bolt:PATH, a URL, or a
		// driver's name over its settings. The default is a file in the data directory.
		Store *document.Node `yaml:"store"`
		// Streams are derived from a source or from each other, by name.
		Streams map[string]streamSpec `yaml:"streams"`
		// Statements count, join and match events over time. Each is its text, or a mapping.
		Statements []*document.Node `yaml:"statements"`
		// Silences hold back notifications for a time.
		Silences []silenceSpec `yaml:"silences"`
		// Rules send notifications for the events that match. A job needs at least one file with them.
		Rules        []ruleSpec        `yaml:"rules"`
		Capacity     alerting.Capacity `yaml:"capacity"`
		DrainTimeout *time.Duration    `yaml:"drain_timeout"`
		// Redundancy makes the job one of a pair, of which one works and the other stands by.
		Redundancy *document.Node `yaml:"redundancy"`
		// LogLevel is the least that is logged. The default is INFO.
		LogLevel logs.Level `yaml:"log_level" validate:"omitempty,oneofci=FATAL ERROR WARN WARNING INFO DEBUG"`
	}

	besideSource struct {
		// Into names the stream that the source's events form. The default is the source's name.
		Into string `yaml:"into"`
		// Prefix goes before the name of each stream, for a source that fills several.
		Prefix string `yaml:"prefix"`
	}

	besideSink struct {
		Limits alerting.Limits `yaml:"limits"`
	}

	streamSpec struct {
		// From names the source or stream that this one is derived from.
		From string `yaml:"from"`
		// Steps are applied in order. Each is one of filter, map, bloblang and dedupe.
		Steps []document.Located[stepSpec] `yaml:"steps"`
		// Fields are what statements see, in order. Each is its type, or a type and a path.
		Fields map[string]*document.Node `yaml:"fields"`
		// Time is the path of an event's own time, for statements. The default is the time of arrival.
		Time string `yaml:"time"`
	}

	fieldSpec struct {
		// Type is string, bool, int, long, float, double, date, geometry or dynamic.
		Type string `yaml:"type" validate:"required"`
		// Path says where the event holds the field. The default is the field's name.
		Path string `yaml:"path"`
	}

	statementSpec struct {
		// Name defaults to that of the statement's @Name, or else statement-N.
		Name string `yaml:"name"`
		// Text is one statement.
		Text string `yaml:"text" validate:"required"`
		// Language is the same for all of a job's statements.
		Language string `yaml:"language"`
	}

	stepSpec struct {
		Filter text `yaml:"filter"`
		// Map replaces the event with a JSON template.
		Map *document.Node `yaml:"map"`
		// Bloblang replaces or drops the event by a mapping.
		Bloblang text `yaml:"bloblang"`
		// Dedupe drops the events that repeat a key.
		Dedupe *dedupeSpec `yaml:"dedupe"`
	}

	ruleSpec struct {
		Name string `yaml:"name"`
		// Enabled, if false, switches the rule off. Only its keys and types are then checked.
		Enabled document.Located[bool] `yaml:"enabled"`
		From    string                 `yaml:"from"`
		// When is the condition that picks the events. The default is all of them.
		When text `yaml:"when"`
		// Expire says when an event is too old to tell anyone about. The default is never.
		Expire   document.Located[expiry.Config] `yaml:"expire"`
		Dedupe   *dedupeSpec                     `yaml:"dedupe"`
		Throttle *throttleSpec                   `yaml:"throttle"`
		Digest   *digestSpec                     `yaml:"digest"`
		Resolve  *resolveSpec                    `yaml:"resolve"`
		Send     []document.Located[actionSpec]  `yaml:"send"`
	}

	keySpec struct {
		// Syntax is how the key is written. The default is native.
		Syntax syntax `yaml:"syntax" validate:"omitempty,oneofci=native bloblang"`
		// Key tells events apart. It is a path, an expression, a template, or a list of them.
		Key keyParts `yaml:"key"`
	}

	dedupeSpec struct {
		Keyed keySpec `yaml:",inline"`
		// For is how long a key is remembered.
		For time.Duration `yaml:"for"`
		// AllowConstant lets the key be the same for all events, so that only the first passes.
		AllowConstant bool `yaml:"allow_constant"`
	}

	throttleSpec struct {
		Keyed keySpec `yaml:",inline"`
		Limit int     `yaml:"limit" file:"positive"`
		// Per is the time to which the limit applies.
		Per time.Duration `yaml:"per"`
	}

	digestSpec struct {
		Keyed keySpec `yaml:",inline"`
		// For is how long events are gathered into one notification.
		For     time.Duration `yaml:"for"`
		Samples *int          `yaml:"samples"`
		Max     int           `yaml:"max"`
	}

	resolveSpec struct {
		Keyed  keySpec       `yaml:",inline"`
		When   text          `yaml:"when"`
		Within time.Duration `yaml:"within" file:"positive"`
	}

	silenceSpec struct {
		Rule  string    `yaml:"rule"`
		When  text      `yaml:"when"`
		From  time.Time `yaml:"from"`
		Until time.Time `yaml:"until"`
	}

	actionSpec struct {
		Name string `yaml:"name"`
		To   string `yaml:"to"`
		// Syntax is how the action's templates are written. The default is native.
		Syntax syntax `yaml:"syntax" validate:"omitempty,oneofci=native bloblang"`
		Method string `yaml:"method"`
		// URL is a template that overrides the sink's own.
		URL text `yaml:"url"`
		// Args are templates, by name: for HTTP the query, for email to and subject.
		// One that names a value which the event lacks is left out.
		Args map[string]text `yaml:"args"`
		// Headers are templates, by name. One that names a value which the event lacks is left out.
		Headers map[string]text `yaml:"headers"`
		// Body is a template: a mapping, a list or text. The default is the event, and "" sends none.
		Body         *document.Node `yaml:"body"`
		ResolvedBody *document.Node `yaml:"resolved_body"`
		// Template makes the body in Go. It is a name in the registry, alone or over its settings.
		Template *document.Node `yaml:"template"`
		// OrderBy is a key. The notifications that share it go one at a time, in order.
		OrderBy keyParts       `yaml:"order_by"`
		Retry   alerting.Retry `yaml:"retry"`
	}

	text     = document.Located[string]
	keyParts = document.Located[[]string]
)

// nativeKeys mark a file as native. Any one will do, since a job may be spread
// over several files.
func nativeKeys() []string { return document.Keys[jobSpec]() }

func (r *ruleSpec) enabled() bool { return r.Enabled.Or(true) }
