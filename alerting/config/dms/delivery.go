package dms

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

// sinks are those of the actions that have delivery settings.
type sinks struct {
	entries []*document.Node
	byName  map[string]*document.Node
}

// sinkFor returns the name of the action's sink, and adds that if it is its own.
func (t *translator) sinkFor(rule document.Located[ruleSpec], action document.Located[actionSpec], on bool) string {
	settings, limits := t.httpSettings(action), limitsOf(action)
	if settings == nil && limits == nil {
		return sinkName
	}
	name := ownSinkName(rule, &action.Value)
	if !on {
		name += "-off" // it may be an old copy of a rule that is on
	}
	at := action.Node.Place
	entry := document.NewMap(at, name, document.NewMap(at, "http", settings.All()...), limits)
	switch earlier := t.sinks.byName[name]; {
	case earlier == nil:
		t.sinks.entries, t.sinks.byName[name] = append(t.sinks.entries, entry), entry
	case !bytes.Equal(earlier.AppendJSON(nil), entry.AppendJSON(nil)):
		t.report(action.Node.Errorf("differs only in its delivery settings from the action at %s; give it a NAME of its own", earlier.Position()))
	}
	return name
}

// ownSinkName goes into identities and idempotency keys. So it depends on no
// position and on no setting, which lets a secret be rotated or a limit changed.
func ownSinkName(rule document.Located[ruleSpec], action *actionSpec) string {
	spec := &rule.Value
	ruleName, actionName := url.QueryEscape(spec.Name.Value()), url.QueryEscape(action.Name.Value())
	if ruleName == "" {
		reads := []string{spec.Consumer.Stream, spec.Consumer.Group}
		if actionName == "" {
			reads = append(reads, spec.Condition.Value())
		}
		ruleName = shortHash(reads...)
	}
	switch {
	case actionName != "":
	case spec.Name.Value() != "" && len(spec.Destinations.HTTP) == 1:
		return sinkName + "-" + ruleName
	default:
		actionName = shortHash(strings.ToUpper(action.Method.Value()), action.URL.Value())
	}
	return sinkName + "-" + ruleName + "/" + actionName
}

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}

func (t *translator) httpSettings(action document.Located[actionSpec]) *document.Node {
	auth, sign := action.Node.Get("AUTH"), action.Node.Get("SIGN")
	if auth != nil {
		auth = document.NewMap(auth.Place, "auth", inLowerCase(auth.Get("BASIC")), auth.Get("BEARER").As("bearer"), inLowerCase(auth.Get("OAUTH2")))
	}
	return unlessBare(document.NewMap(action.Node.Place, "http",
		t.duration(action.Value.Timeout, "timeout"),
		unlessEmpty(action.Value.RetryStatuses.As("retry_statuses")),
		auth, inLowerCase(sign),
	))
}

func limitsOf(action document.Located[actionSpec]) *document.Node {
	spec := &action.Value
	return unlessBare(document.NewMap(action.Node.Place, "limits",
		unlessEmpty(spec.Concurrency.As("concurrency")), unlessEmpty(spec.Rate.As("rate")),
		unlessEmpty(spec.Burst.As("burst")), unlessEmpty(spec.BreakAfter.As("break_after")),
	))
}

// inLowerCase gives a block and its settings their native keys.
func inLowerCase(block *document.Node) *document.Node {
	if block == nil {
		return nil
	}
	native := block.As(strings.ToLower(block.Key))
	native.Children = slices.Clone(block.Children)
	for i, setting := range native.Children {
		native.Children[i] = setting.As(strings.ToLower(setting.Key))
	}
	return native
}

// unlessBare returns nil for a mapping with nothing in it.
func unlessBare(n *document.Node) *document.Node {
	if len(n.Children) == 0 {
		return nil
	}
	return n
}
