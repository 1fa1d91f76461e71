package config

import (
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

func (b *builder) rule(spec *ruleSpec) alerting.Rule {
	rule := alerting.Rule{Name: spec.Name, From: spec.From}
	if strings.TrimSpace(spec.When.Value) != "" {
		rule.When = compile(b, b.conditions, spec.When)
	}
	if at := spec.Expire.Node; at != nil && at.Kind == document.Map {
		var err error
		rule.Expire, err = expiry.New(spec.Expire.Value)
		b.report(at.Locate(err))
	}
	for _, action := range spec.Send {
		rule.Send = append(rule.Send, b.action(&action.Value))
		if action.Node != nil {
			b.checkRequest(&action.Value, action.Node)
		}
	}
	return rule
}

// methodName is narrower than HTTP's grammar, which would let "POST." by.
var methodName = regexp.MustCompile(`^\s*[A-Za-z_-]*\s*$`)

// checkRequest finds what would make every one of an action's deliveries a dead letter.
func (b *builder) checkRequest(spec *actionSpec, written *document.Node) {
	to := b.sinkEntries[spec.To]
	if to.lacksURL && spec.URL.Value == "" {
		b.report(written.Need("url").Errorf("is required, as the sink %q has none", spec.To))
	}
	if !to.speaksHTTP {
		return
	}
	if !methodName.MatchString(spec.Method) {
		b.report(written.Need("method").Errorf("must be one word, such as POST"))
	}
	seen := map[string]bool{}
	for _, header := range written.Get("headers").All() {
		name := strings.ToLower(header.Key)
		if !httpguts.ValidHeaderFieldName(name) {
			b.report(header.AtKey().Errorf("is not a valid header name"))
		} else if seen[name] {
			b.report(header.AtKey().Errorf("is given twice, in different letter case"))
		}
		seen[name] = true
	}
}

func (b *builder) action(spec *actionSpec) alerting.Action {
	action := alerting.Action{
		Name:    spec.Name,
		To:      spec.To,
		Method:  strings.ToUpper(strings.TrimSpace(spec.Method)),
		Args:    b.namedFields(spec.Args),
		Headers: b.namedFields(spec.Headers),
		Body:    b.body(spec),
		Retry:   spec.Retry,
	}
	if spec.URL.Value != "" {
		action.URL = compile(b, b.urls, spec.URL)
	}
	if spec.OrderBy.Value != "" {
		action.OrderBy = compile(b, b.fields, spec.OrderBy)
	}
	return action
}

// namedFields leaves out those that are null, as it would for a value from an event.
func (b *builder) namedFields(specs map[string]text) map[string]template.Templater {
	if len(specs) == 0 {
		return nil
	}
	fields := make(map[string]template.Templater, len(specs))
	for name, spec := range specs {
		if spec.Node == nil {
			continue
		}
		if spec.Node.Kind == document.Bool {
			spec.Value = strings.ToLower(spec.Value)
		}
		if field := compile(b, b.fields, spec); field != nil {
			fields[name] = field
		}
	}
	return fields
}

func (b *builder) body(spec *actionSpec) template.Templater {
	switch {
	case spec.Body == nil:
		return nil
	case spec.Body.Kind == document.String && spec.Body.Text == "":
		return template.Empty()
	}
	src := bodySource{json: string(spec.Body.AppendJSON(nil)), contentType: b.contentType(spec)}
	return compile(b, b.bodies, document.Located[bodySource]{Value: src, Node: spec.Body})
}

func (b *builder) contentType(spec *actionSpec) string {
	for name, value := range spec.Headers {
		if strings.EqualFold(name, "Content-Type") && value.Node != nil {
			return value.Value
		}
	}
	if s, ok := b.job.Config.Sinks[spec.To].(sink.Describer); ok {
		return s.Traits().ContentType
	}
	return ""
}

// A compiler compiles each distinct text once, since large files repeat themselves.
type compiler struct {
	conditions   cache[string, condition.Matcher]
	fields, urls cache[string, template.Templater]
	bodies       cache[bodySource, template.Templater]
}

type bodySource struct{ json, contentType string }

func newCompiler(funcs condition.Functions) compiler {
	return compiler{
		conditions: newCache(func(src string) (condition.Matcher, error) { return condition.Compile(src, funcs) }),
		fields:     newCache(func(src string) (template.Templater, error) { return template.Field(src, funcs) }),
		urls:       newCache(func(src string) (template.Templater, error) { return template.URL(src, funcs) }),
		bodies: newCache(func(src bodySource) (template.Templater, error) {
			return template.Body(src.json, src.contentType, funcs)
		}),
	}
}

type cache[K comparable, V any] struct {
	compile func(K) (V, error)
	done    map[K]V
}

func newCache[K comparable, V any](compile func(K) (V, error)) cache[K, V] {
	return cache[K, V]{compile: compile, done: map[K]V{}}
}

// compile returns the zero V after reporting a mistake.
func compile[K comparable, V any](b *builder, c cache[K, V], src document.Located[K]) V {
	if _, ok := c.done[src.Value]; !ok {
		if made, err := c.compile(src.Value); err != nil {
			b.report(src.Node.Locate(err))
		} else {
			c.done[src.Value] = made
		}
	}
	return c.done[src.Value]
}
