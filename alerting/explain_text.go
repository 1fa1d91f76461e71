package alerting

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/prose"
)

// String returns the explanation as indented lines, the first of which is its
// Summary. It holds no character that a terminal would act on.
func (x Explanation) String() string {
	p := page{text: new(strings.Builder)}
	p.line(x.Summary)
	p = p.indented()
	if x.Error != "" {
		p.line("error:", x.Error)
	}
	for _, s := range x.Streams {
		p.stream(s)
	}
	if x.MoreStreams > 0 {
		p.line("not shown:", prose.Count(x.MoreStreams, "other stream"))
	}
	for _, caveat := range x.Caveats {
		p.line("note:", caveat)
	}
	return p.text.String()
}

// A page writes lines at one depth.
type page struct {
	text   *strings.Builder
	margin string
}

func (p page) indented() page { return page{p.text, p.margin + "  "} }

// line writes the words that are not empty.
func (p page) line(words ...string) {
	line := strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	p.text.WriteString(strings.TrimRight(p.margin+strings.Map(visible, line), " ") + "\n")
}

func visible(r rune) rune {
	switch {
	case unicode.IsGraphic(r):
		return r
	case unicode.IsSpace(r):
		return ' '
	default:
		return unicode.ReplacementChar
	}
}

// quote marks each line of an event's own text, so that it cannot pass for the page's.
func (p page) quote(text string) {
	for line := range strings.Lines(text) {
		p.line("|", line)
	}
}

// marked writes a line that starts with a result, and returns the page for what belongs to it.
func (p page) marked(mark string, words ...string) page {
	mark = fmt.Sprintf("%-4s", mark)
	p.line(append([]string{mark}, words...)...)
	return page{p.text, p.margin + strings.Repeat(" ", len(mark)+1)}
}

func (p page) stream(s ExplainedStream) {
	switch s.From {
	case "":
		p.line("stream", s.Name)
	case statementKeeper:
		p.line("stream", s.Name+", from a statement at", stamp(s.At))
	case noiseKeeper:
		p.line("stream", s.Name+", held back until", stamp(s.At))
	default:
		p.line("stream", s.Name+", from", s.From)
	}
	p = p.indented()
	p.quote(s.Event)
	for _, step := range s.Steps {
		p.check(step)
	}
	if s.Statements != nil {
		p.check(*s.Statements)
	}
	for _, r := range s.Rules {
		p.rule(r)
	}
	if s.MoreMatched > 0 {
		p.line("not shown:", prose.Count(s.MoreMatched, "rule"), "with a match")
	}
	if s.MoreUnmatched > 0 {
		p.line("not shown:", prose.Count(s.MoreUnmatched, "rule"), "with no match")
	}
}

func (p page) rule(r ExplainedRule) {
	p.line("rule", r.Name+":", wordsFor(r.Outcome))
	p = p.indented()
	p.clause("when", r.When)
	p.clause("resolve when", r.ResolveWhen)
	for _, c := range r.Checks {
		p.check(c)
	}
	if r.Error != "" {
		p.marked("fail", r.Error)
	}
	for _, request := range r.Requests {
		p.request(request)
	}
}

func (p page) clause(label string, c *condition.Clause) {
	if c == nil {
		return
	}
	mark := map[bool]string{true: "yes", false: "no"}[c.Result]
	text := map[string]string{"": c.Text, "and": "all of", "or": "any of", "not": "not"}[c.Operator]
	if c.Skipped {
		mark = "skip"
	} else if c.Error != "" {
		mark = "fail"
	}
	var saw []string
	for _, r := range c.Saw {
		saw = append(saw, r.Text+" is "+r.Value)
	}
	if saw != nil {
		text += "   (" + strings.Join(saw, ", ") + ")"
	}
	p = p.marked(mark, label, text)
	if c.Error != "" && c.Operator == "" {
		p.line("error:", c.Error)
	}
	p.hints(c.Hints)
	for _, part := range c.Clauses {
		p.clause("", &part)
	}
}

func (p page) hints(hints []string) {
	for _, hint := range hints {
		p.line("hint:", hint)
	}
}

func (p page) check(c Check) {
	p = p.marked(map[bool]string{true: "pass", false: "stop"}[c.Passed], c.Kind+":", c.Detail)
	p.hints(c.Hints)
	p.clause("", c.When)
	p.quote(c.Event)
}

func (p page) request(r Request) {
	if r.Error != "" {
		p.marked("fail", "to", r.To+":", r.Error)
		return
	}
	p = p.marked("send", "to", r.To, r.Recipient, r.Method, r.URL)
	for _, name := range slices.Sorted(maps.Keys(r.Args)) {
		p.line(name + "=" + r.Args[name])
	}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		p.line(name+":", r.Headers[name])
	}
	p.quote(r.Body)
}
