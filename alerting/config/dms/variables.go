package dms

import (
	"slices"

	"github.com/tocsin/tocsin/internal/document"
)

// ownVariables leaves out those of the service's other sections.
func (t *translator) ownVariables(vars []document.Variable) (own []document.Variable) {
	for _, v := range vars {
		if slices.Contains(sections(), v.Path[0]) {
			own = append(own, v)
		}
		t.warnOfTypo(v.Path[0], v.Name)
	}
	return own
}

// overlay lays the variables over each file. Those under ALERTING.RULES count the
// rules of one file, so they apply only to the first.
func (t *translator) overlay(files []*document.Node, vars []document.Variable) []*document.Node {
	var general []document.Variable
	for _, v := range vars {
		if len(v.Path) > 1 && v.Path[1] != "RULES" || v.Path[0] == "REDIS" {
			general = append(general, v)
		}
	}
	switchIsSet := slices.ContainsFunc(vars, func(v document.Variable) bool {
		return slices.Equal(v.Path, []string{"ALERTING", "ALLOWED"})
	})
	result := make([]*document.Node, len(files))
	for i, file := range files {
		if file.Has("CONSUMER") && !file.Has("ALERTING") {
			file = inSection(file)
		}
		var err error
		if i == 0 {
			file, err = t.overlayFirst(file, vars, switchIsSet)
		} else {
			file, err = document.Overlay(file, general)
		}
		t.report(err)
		result[i] = file
	}
	return result
}

// inSection makes a whole file of one that holds just a rule.
func inSection(rule *document.Node) *document.Node {
	at := rule.Place
	return document.NewMap(at, "", document.NewMap(at, "ALERTING", document.NewList(at, "RULES", rule.As("0"))))
}

// overlayFirst sets whole rules and unwraps them before it sets keys inside them.
func (t *translator) overlayFirst(file *document.Node, vars []document.Variable, switchIsSet bool) (*document.Node, error) {
	const ruleDepth = 3 // ALERTING.RULES.<n>
	inRule := func(v document.Variable) bool { return len(v.Path) > ruleDepth }
	file, err := document.Overlay(file, slices.DeleteFunc(slices.Clone(vars), inRule))
	t.report(err)
	file = t.unwrap(file, switchIsSet)
	return document.Overlay(file, slices.DeleteFunc(slices.Clone(vars), func(v document.Variable) bool { return !inRule(v) }))
}

// unwrap handles a rule given as {"ALERTING": {"ALLOWED": ..., "RULES": [...]}}.
// Its rules take its place, and its switch is the section's unless a variable of
// its own sets that.
func (t *translator) unwrap(file *document.Node, switchIsSet bool) *document.Node {
	section := file.Get("ALERTING")
	list := section.Get("RULES")
	if !slices.ContainsFunc(list.All(), func(rule *document.Node) bool { return rule.Has("ALERTING") }) {
		return file
	}
	var rules []*document.Node
	var allowed document.Located[bool]
	for _, item := range list.Children {
		if !item.Has("ALERTING") {
			rules = append(rules, item)
			continue
		}
		var wrapper struct {
			Section struct {
				Allowed document.Located[bool] `yaml:"ALLOWED"`
				Rules   []*document.Node       `yaml:"RULES"`
			} `yaml:"ALERTING"`
		}
		t.report(document.Decode(item, &wrapper))
		for i, rule := range wrapper.Section.Rules {
			// The first keeps the index, so that another variable can set a key in it.
			key := ""
			if i == 0 {
				key = item.Key
			}
			rules = append(rules, rule.As(key))
		}
		if own := wrapper.Section.Allowed; own.Node != nil && !switchIsSet {
			if allowed.Node != nil && allowed.Value != own.Value {
				t.report(own.Node.Errorf("contradicts %s; to switch off one rule, use the ALLOWED inside it", allowed.Node.Origin))
			}
			allowed = own
		}
	}
	unwrapped := document.NewList(list.Place, "RULES", rules...)
	unwrapped.Kind = list.Kind
	return file.With(section.With(allowed.Node, unwrapped))
}
