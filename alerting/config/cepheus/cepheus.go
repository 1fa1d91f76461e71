// Package cepheus reads the JSON configuration of FIWARE Cepheus CEP: entities
// that come in, EPL statements, and entities that go out to brokers.
//
// The registry needs the language "epl", a listener named "ngsi", and sinks named
// "ngsi" and "log". Package fiware adds the configuration API and tenants.
package cepheus

import (
	"errors"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// Format returns the format, for [config.Registry.Formats].
func Format() config.Format {
	return config.Format{Name: "Cepheus", Keys: []string{"host", "in", "out"}, Translate: translate}
}

type translator struct {
	mistakes []error
	warnings []string
}

func translate(in config.Input) (config.Translation, error) {
	if len(in.Files) == 0 {
		return config.Translation{}, nil
	}
	var t translator
	for _, other := range in.Files[1:] {
		t.report(other.Errorf("a job has one Cepheus file, and %s is another; tenants can each have their own", in.Files[0].Origin))
	}
	native := t.job(config.Literal(in.Files[0]))
	return config.Translation{Native: native, Warnings: t.warnings}, errors.Join(t.mistakes...)
}

func (t *translator) job(file *document.Node) *document.Node {
	t.object(file, "host in out statements", "service servicePath")
	at, in, out := file.Place, t.entities(file.Get("in"), "providers"), t.entities(file.Get("out"), "brokers")
	statements := t.statements(file.Get("statements"))
	sinks, rules := t.outputs(file, out)
	streams := t.streams(at, slices.Concat(in, out))
	if statements == nil { // nothing has fields to look at, or makes a row to send
		streams, rules = nil, nil
	}
	return document.NewMap(at, "",
		t.sources(file, in, out), streams, statements,
		document.NewMap(at, "sinks", sinks...),
		document.NewList(at, "rules", rules...),
	)
}

// statements leaves out repeats: the same text twice is one statement.
func (t *translator) statements(written *document.Node) *document.Node {
	var kept []*document.Node
	seen := map[string]bool{}
	for _, s := range t.list(written) {
		if s.Kind != document.String {
			t.report(s.Errorf("must be text, not %v", s.Kind))
		} else if !seen[s.Text] {
			seen[s.Text], kept = true, append(kept, s)
		}
	}
	if kept == nil {
		return nil
	}
	return document.NewList(written.Place, "statements", kept...)
}

func (t *translator) report(err error) {
	if err != nil {
		t.mistakes = append(t.mistakes, err)
	}
}

func (t *translator) warn(at document.Place, format string, args ...any) {
	t.warnings = append(t.warnings, at.Errorf(format, args...).Error())
}

// object reports whether n is one that has the required keys. Cepheus passes over
// any key that it does not know, so those are only warned of.
func (t *translator) object(n *document.Node, required, optional string) (ok bool) {
	if n.Kind != document.Map {
		t.report(n.Errorf("must be an object, not %v", n.Kind))
		return false
	}
	known, ok := strings.Fields(required+" "+optional), true
	for _, child := range n.Children {
		if !slices.Contains(known, child.Key) {
			t.warn(child.AtKey(), "is ignored%s", check.Suggest(child.Key, slices.Values(known)))
		}
	}
	for key := range strings.FieldsSeq(required) {
		if value := n.Need(key); value.Kind == document.Null || value.Kind == document.String && value.Text == "" {
			t.report(value.Errorf("is required"))
			ok = false
		}
	}
	return ok
}

func (t *translator) list(n *document.Node) []*document.Node {
	if n != nil && n.Kind != document.List {
		t.report(n.Errorf("must be a list, not %v", n.Kind))
		return nil
	}
	return n.All()
}
