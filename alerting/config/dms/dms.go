// Package dms reads the configuration of the DMS history-processor: its ALERTING
// and REDIS sections, and the <PREFIX>.<path> variables that override them.
//
// The registry needs a source and a store named "redis", and a sink named "http".
package dms

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// Format returns the format, for [config.Registry.Formats].
func Format() config.Format {
	return config.Format{Name: "history-processor", Keys: []string{"ALERTING", "REDIS", "CONSUMER"}, Translate: translate}
}

// sinkName is the sink of every action that has no delivery settings.
const sinkName = "http"

type translator struct {
	mistakes []error
	warnings []string

	// main is the REDIS block of the first file that has one.
	main  *document.Node
	rules []*document.Node
	// hasRules says that a file lists rules, if none, or switches alerting off.
	hasRules bool
	readers  readers
	sinks    sinks
}

func translate(in config.Input) (config.Translation, error) {
	t := translator{sinks: sinks{byName: map[string]*document.Node{}}}
	files, vars := in.Files, t.ownVariables(in.Variables)
	if len(files) == 0 {
		if len(vars) == 0 {
			return config.Translation{}, nil
		}
		files = []*document.Node{document.NewMap(document.Place{Origin: "environment"}, "")}
	}

	files = t.overlay(files, vars)
	mains := make([]*document.Node, len(files))
	for i, file := range files {
		mains[i] = t.mainBlock(file.Get("REDIS"))
		for _, other := range file.Children {
			t.warnOfTypo(other.Key, other.AtKey().Position())
		}
	}
	t.main = cmp.Or(mains...)
	for i, file := range files {
		t.section(file.Get("ALERTING"), cmp.Or(mains[i], t.main))
	}

	at, rules := files[0].Place, files[0].Need("ALERTING").Need("RULES")
	if !t.hasRules && len(t.mistakes) == 0 {
		t.report(rules.Errorf("is required%s", strings.Join(append([]string{""}, t.warnings...), "\n  ")))
	}
	shared := document.NewMap(at, sinkName, document.NewMap(at, "http"))
	native := document.NewMap(at, "",
		document.NewMap(at, "sources", t.readers.entries...),
		document.NewMap(at, "sinks", slices.Insert(t.sinks.entries, 0, shared)...),
		document.NewList(rules.Place, "rules", t.rules...),
		t.store(),
	)
	return config.Translation{Native: config.Literal(native), Warnings: t.warnings}, errors.Join(t.mistakes...)
}

func (t *translator) report(err error) {
	if err != nil {
		t.mistakes = append(t.mistakes, err)
	}
}

// require reports a setting that is absent or empty, and returns it under its native key.
func (t *translator) require(setting *document.Node, key string) *document.Node {
	if setting.Value() == "" && len(setting.Children) == 0 {
		t.report(setting.Errorf("is required"))
	}
	return setting.As(key)
}

func (t *translator) section(alerting, main *document.Node) {
	var spec alertingSpec
	t.report(document.Decode(alerting, &spec))
	allowed := spec.Allowed.Or(true)
	t.hasRules = t.hasRules || !allowed || spec.Rules != nil
	if !allowed {
		t.warnings = append(t.warnings, spec.Allowed.Node.Position()+": ALERTING.ALLOWED is false, so its rules are switched off")
	}
	for _, rule := range spec.Rules {
		if rule.Node != nil && rule.Node.Kind == document.Map {
			t.rules = append(t.rules, t.rule(rule, main, allowed && rule.Value.Allowed.Or(true)))
		}
	}
}

// sections are those that concern alerting. The service has others.
func sections() []string { return []string{"ALERTING", "REDIS"} }

func (t *translator) warnOfTypo(section, where string) {
	if hint := check.Suggest(section, slices.Values(sections())); hint != "" && !slices.Contains(sections(), section) {
		t.warnings = append(t.warnings, fmt.Sprintf("%s: the section %s is ignored%s", where, section, hint))
	}
}

// store is the main Redis, as these services run without a disk. Where there is
// no main block it is the Redis of the first rule.
func (t *translator) store() *document.Node {
	block := cmp.Or(t.main, t.readers.firstBlock)
	if block == nil {
		return nil
	}
	conn := t.connect(block)
	for _, other := range t.readers.connections {
		if t.main == nil && other.server != conn.server {
			t.warnings = append(t.warnings, block.Position()+": the default store is in this Redis only because its rule is first; "+
				"add a main REDIS block or use --store, or reordering the rules leaves stored deliveries behind")
			break
		}
	}
	return document.NewMap(block.Place, "store", conn.settings)
}
