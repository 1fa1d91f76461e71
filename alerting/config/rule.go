package config

import (
	"strings"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

func (b *builder) rule(spec *ruleSpec) alerting.Rule {
	rule := alerting.Rule{Name: spec.Name, From: spec.From, When: b.condition(spec.When), Dedupe: b.dedupe(spec.Dedupe)}
	if t := spec.Throttle; t != nil {
		rule.Throttle = &expiry.Throttle{Key: b.groupKey(t.Keyed), Limit: t.Limit, Per: t.Per}
	}
	if d := spec.Digest; d != nil {
		rule.Digest = &expiry.Digest{Key: b.groupKey(d.Keyed), For: d.For, Max: d.Max}
		if d.Samples != nil {
			rule.Digest.Samples, rule.Digest.NoSamples = *d.Samples, *d.Samples == 0
		}
	}
	if r := spec.Resolve; r != nil {
		rule.Resolve = &expiry.Resolve{When: b.condition(r.When), Key: b.groupKey(r.Keyed), Within: r.Within}
	}
	if at := spec.Expire.Node; at != nil && at.Kind == document.Map {
		var err error
		rule.Expire, err = expiry.New(spec.Expire.Value)
		b.report(b.inSettings(at, err))
	}
	for _, action := range spec.Send {
		rule.Send = append(rule.Send, b.action(&action.Value))
		if action.Node != nil {
			b.checkURL(&action.Value, action.Node)
		}
		if action.Node != nil && action.Value.Syntax == nativeSyntax {
			b.checkAlertIn(action.Node, rule.Throttle != nil || rule.Digest != nil || rule.Resolve != nil)
		}
	}
	return rule
}

func (b *builder) dedupe(spec *dedupeSpec) *expiry.Dedupe {
	if spec == nil {
		return nil
	}
	if spec.AllowConstant {
		return &expiry.Dedupe{Key: b.key(spec.Keyed), For: spec.For}
	}
	return &expiry.Dedupe{Key: b.varyingKey(spec.Keyed, "every event after the first would be a duplicate"), For: spec.For}
}

// addSilences returns the nodes of those that it adds, which leave out the
// silences of rules that are switched off.
func (b *builder) addSilences(spec *jobSpec, written *document.Node) (added []*document.Node) {
	on := map[string]bool{}
	for i := range spec.Rules {
		rule := &spec.Rules[i]
		on[rule.Name] = on[rule.Name] || rule.enabled()
	}
	for i, s := range spec.Silences {
		if isOn, known := on[s.Rule]; isOn || !known || s.Rule == "" {
			b.job.Config.Silences = append(b.job.Config.Silences, expiry.Silence{Rule: s.Rule, When: b.condition(s.When), From: s.From, Until: s.Until})
			added = append(added, written.Children[i])
		}
	}
	return added
}

func (b *builder) checkURL(spec *actionSpec, written *document.Node) {
	if b.sinkEntries[spec.To].lacksURL && spec.URL.Value == "" {
		b.report(written.Need("url").Errorf("is required, as the sink %q has none", spec.To))
	}
}

func (b *builder) action(spec *actionSpec) alerting.Action {
	action := alerting.Action{
		Name:    spec.Name,
		To:      spec.To,
		Method:  strings.ToUpper(strings.TrimSpace(spec.Method)),
		Args:    b.namedFields(spec.Syntax, spec.Args),
		Headers: b.namedFields(spec.Syntax, spec.Headers),
		Body:    b.body(spec, spec.Body),
		OrderBy: b.orderKey(keySpec{spec.Syntax, spec.OrderBy}),
		Retry:   spec.Retry,
	}
	if spec.Template != nil {
		action.Body = b.namedTemplate(spec)
	}
	if spec.ResolvedBody != nil {
		action.ResolvedBody = b.body(spec, spec.ResolvedBody)
	}
	if spec.URL.Value != "" {
		action.URL = compileTemplate(b, b.languages[spec.Syntax].urls, spec.URL)
	}
	return action
}

// namedTemplate takes a name alone, or over its settings. It returns nil after a mistake.
func (b *builder) namedTemplate(spec *actionSpec) template.Templater {
	entry := spec.Template
	if spec.Body != nil {
		b.report(entry.AtKey().Errorf("makes the body, so leave out either it or body"))
	}
	if entry.Kind == document.String {
		entry = document.NewMap(entry.Place, entry.Key, document.NewMap(entry.Place, entry.Text))
	}
	d, settings, err := b.templates.pick(entry, "template")
	if b.report(err); err != nil {
		return nil
	}
	made, _ := construct(b, d, settings)
	return made
}

// namedFields leaves out those that are null, as it would for a value from an event.
func (b *builder) namedFields(in syntax, specs map[string]text) map[string]template.Templater {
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
		if field := compileTemplate(b, b.languages[in].fields, spec); field != nil {
			fields[name] = field
		}
	}
	return fields
}

func (b *builder) body(spec *actionSpec, written *document.Node) template.Templater {
	switch {
	case written == nil && spec.Syntax == bloblangSyntax:
		return bloblang.Content()
	case written == nil:
		return nil
	case written.Kind == document.String && written.Text == "":
		return template.Empty()
	case spec.Syntax == bloblangSyntax:
		var src text
		b.report(document.Decode(written, &src))
		return compileTemplate(b, b.languages[bloblangSyntax].fields, src)
	default:
		return b.jsonTemplate(written, b.contentType(spec))
	}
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
