package ruletest

import (
	"fmt"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/prose"
)

// A kind is a sort of outcome, in words.
type kind string

const (
	sent     kind = "notification"
	withheld kind = "withheld event"
	dead     kind = "dead letter"
)

func kindOf(isDead bool, whyWithheld string) kind {
	switch {
	case isDead:
		return dead
	case whyWithheld != "":
		return withheld
	default:
		return sent
	}
}

func (x *Expectation) kind() kind { return kindOf(x.Dead, x.Withheld) }

func (o *outcome) kind() kind { return kindOf(o.Err != nil, o.Withheld) }

func describe(k kind, whyWithheld, rule, to string, at *time.Duration) string {
	text := string(k)
	if whyWithheld != "" {
		text = whyWithheld + " event"
	}
	if rule != "" {
		text += " of rule " + rule
	}
	if to != "" {
		text += " to " + to
	}
	if at != nil {
		text += " at " + short(*at)
	}
	return text
}

func (x *Expectation) describe() string { return describe(x.kind(), x.Withheld, x.Rule, x.To, x.At) }

func (o *outcome) headline() string {
	text := describe(o.kind(), o.Withheld, o.Rule, o.To, &o.at)
	if o.number > 0 {
		text += fmt.Sprintf(" (event %d)", o.number)
	}
	return text
}

func (o *outcome) details() []string {
	if o.Err != nil {
		return []string{"error: " + oneLine(o.Err.Error())}
	}
	var lines []string
	add := func(name, value string) {
		if value != "" {
			lines = append(lines, name+": "+oneLine(value))
		}
	}
	n := o.Shown()
	add("method", n.Method)
	add("url", n.URL)
	add("recipient", n.Recipient)
	add("body", string(n.Body))
	return lines
}

// Outcomes returns lines that tell all that the rules did, in order.
func (r Result) Outcomes() []string {
	var lines []string
	for _, o := range r.outcomes {
		lines = append(lines, o.headline())
		for _, detail := range o.details() {
			lines = append(lines, "  "+detail)
		}
	}
	return lines
}

// String starts with the place, where editors look for one, and indents the details.
func (f Failure) String() string {
	return strings.Join(append([]string{f.Place + ": " + f.Message}, f.Details...), "\n    ")
}

// short writes 1h for 1h0m0s.
func short(d time.Duration) string {
	text := d.String()
	if rest, ok := strings.CutSuffix(text, "m0s"); ok {
		text = rest + "m"
	}
	if rest, ok := strings.CutSuffix(text, "h0m"); ok {
		text = rest + "h"
	}
	return text
}

func oneLine(text string) string {
	if strings.ContainsAny(text, "\r\n") {
		text = quote(text)
	}
	return clip(text)
}

func clip(text string) string {
	const longest = 400
	return prose.Shorten(text, longest)
}
