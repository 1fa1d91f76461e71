package dms

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/document"
)

// pathMark starts a path into the event.
const pathMark = "__stream__:"

func (t *translator) rule(rule document.Located[ruleSpec], main *document.Node, on bool) *document.Node {
	spec, written := &rule.Value, rule.Node
	block := t.ruleBlock(written.Need("REDIS"), main)
	var enabled *document.Node
	if !on {
		enabled = document.NewBool(written.Need("ALLOWED").Place, "enabled", false)
		// What a rule lacks does not matter while it is switched off.
		defer func(earlier []error) { t.mistakes = earlier }(t.mistakes)
	}
	list := t.require(written.Need("DESTINATIONS").Need("HTTP"), "send")
	var actions []*document.Node
	for _, action := range spec.Destinations.HTTP {
		if action.Node != nil {
			actions = append(actions, t.action(action, t.sinkFor(rule, action, on)))
		}
	}
	return document.NewMap(written.Place, "",
		unlessEmpty(spec.Name.As("name")),
		enabled,
		t.reader(rule, block, on),
		unlessEmpty(spec.Condition.As("when")),
		t.expiration(rule),
		document.NewList(list.Place, "send", actions...),
	)
}

func (t *translator) expiration(rule document.Located[ruleSpec]) *document.Node {
	spec, written := rule.Value.Expiration, rule.Node.Need("EXPIRATION")
	if spec.Path == "" && spec.Seconds.Value == 0 {
		return nil
	}
	at := t.require(written.Need("TS"), "at")
	at.Text = strings.TrimPrefix(at.Text, pathMark)
	after := cmp.Or(t.duration(spec.Seconds, "after"), t.require(written.Need("SECONDS"), "after"))
	return document.NewMap(written.Place, "expire", at, after)
}

// duration returns nil for zero.
func (t *translator) duration(s seconds, key string) *document.Node {
	const longest = math.MaxInt64 / int64(time.Second)
	if s.Value == 0 {
		return nil
	}
	if s.Value < 0 || s.Value > float64(longest) {
		t.report(s.Node.Errorf("must be from 0 to %d seconds", longest))
	}
	text := time.Duration(s.Value * float64(time.Second)).String()
	for _, unit := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, unit) {
			text = text[:len(text)-2]
		}
	}
	return document.NewText(s.Node.Place, key, text)
}

func (t *translator) action(action document.Located[actionSpec], to string) *document.Node {
	spec, at := &action.Value, action.Node.Place
	var retry *document.Node
	if retries := spec.Retries; retries.Node != nil {
		if retries.Value < 0 {
			t.report(retries.Node.Errorf("must be at least 0; leave it out for no limit"))
		}
		retry = document.NewMap(retries.Node.Place, "retry", document.NewInt(retries.Node.Place, "attempts", int(retries.Value)+1))
	}
	return document.NewMap(at, "",
		unlessEmpty(spec.Name.As("name")),
		document.NewText(at, "to", to),
		unlessEmpty(spec.Method.As("method")),
		t.require(action.Node.Need("URL"), "url"),
		spec.Args.As("args"),
		spec.Headers.As("headers"),
		// A native action with no body would send the whole event.
		cmp.Or(spec.Body.As("body"), &document.Node{Kind: document.String, Key: "body", Place: at}),
		unlessEmpty(spec.OrderBy.As("order_by")),
		retry,
	)
}

// unlessEmpty returns nil for "", which is how this format often says "not set".
func unlessEmpty(n *document.Node) *document.Node {
	if n == nil || n.Kind == document.Null || n.Kind == document.String && n.Text == "" {
		return nil
	}
	return n
}
