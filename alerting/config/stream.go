package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/template"
)

// feeds holds, for each stream, the streams and sources that its events come from.
type feeds map[string][]string

// allStatements stands for the statements among the names of streams.
const allStatements = "\x00statements"

// feedsOf takes the statements as one: each of their outputs comes from all of their inputs.
func (b *builder) feedsOf(doc *document.Node, program condition.Program) feeds {
	f := feeds{}
	if program != nil {
		for _, name := range program.Outputs() {
			f[name] = []string{allStatements}
		}
		f[allStatements] = program.Inputs()
	}
	for _, entry := range doc.Get("sources").All() {
		for _, into := range b.into[entry.Key] {
			f[into] = append(f[into], entry.Key)
		}
	}
	for _, entry := range doc.Get("streams").All() {
		f[entry.Key] = append(f[entry.Key], entry.Get("from").Value())
	}
	return f
}

// climb visits name and all that feeds it. It turns back where visit returns false,
// which it must do for a name that it has seen, since a file may hold a loop.
func (f feeds) climb(name string, visit func(name string) bool) {
	if visit(name) {
		for _, feeder := range f[name] {
			f.climb(feeder, visit)
		}
	}
}

// A demand holds the sources and streams that lead to a rule, and whether any
// such rule is switched on.
type demand map[string]bool

func demandOf(spec *jobSpec, f feeds) demand {
	wanted := demand{}
	for i := range spec.Rules {
		on := spec.Rules[i].enabled()
		f.climb(spec.Rules[i].From, func(name string) bool {
			was, seen := wanted[name]
			wanted[name] = was || on
			return !seen || on && !was
		})
	}
	return wanted
}

// checkInto finds what reads a source by its own name, where it would get no event.
func (b *builder) checkInto(doc *document.Node, rules []*document.Node, program condition.Program) {
	sources := doc.Get("sources").ByKey()
	if program != nil {
		for _, name := range program.Outputs() {
			delete(sources, name) // which statements fill
		}
	}
	refuse := func(at *document.Node, name string) {
		if into := sources[name].Get("into").Value(); into != "" && into != name {
			b.report(at.Errorf("the source %q puts its events in the stream %q; read that", name, into))
		}
	}
	for _, reader := range slices.Concat(rules, doc.Get("streams").All()) {
		refuse(reader.Get("from"), reader.Get("from").Value())
	}
	if program != nil {
		for _, name := range program.Inputs() {
			refuse(doc.Get("statements"), name)
		}
	}
}

// addStreams returns a node for each stream that it adds.
func (b *builder) addStreams(spec *jobSpec, doc *document.Node, wanted demand, program condition.Program) (added []*document.Node) {
	add := func(s alerting.Stream, written *document.Node) {
		b.job.Config.Streams, added = append(b.job.Config.Streams, s), append(added, written)
	}
	declared, filled := map[string]bool{}, map[string]bool{}
	for _, name := range b.fedStreams(doc) {
		filled[name] = true
	}
	if program != nil {
		for _, name := range program.Outputs() {
			filled[name] = true
		}
	}
	var hints check.Suggester
	for _, entry := range doc.Get("streams").All() {
		written, stream := spec.Streams[entry.Key], alerting.Stream{Name: entry.Key}
		if written.onlyDeclares() {
			if filled[entry.Key] { // so the engine has it anyway
				continue
			}
			b.warn(fmt.Sprintf("%s: the stream %q has no from, and no source or statement puts events in it%s",
				entry.Position(), entry.Key, hints.Suggest(entry.Key, maps.Keys(filled))))
		}
		declared[entry.Key], stream.From = true, written.From
		on, named := wanted[entry.Key]
		if !named {
			b.warn(fmt.Sprintf("%s: no rule reads the stream %q", entry.Position(), entry.Key))
		}
		if on || !named {
			for _, step := range written.Steps {
				stream.Steps = append(stream.Steps, b.step(step))
			}
		}
		add(stream, entry)
	}
	for _, entry := range doc.Get("sources").All() {
		if into := entry.Get("into"); into.Value() != "" && !declared[into.Text] {
			declared[into.Text] = true
			add(alerting.Stream{Name: into.Text}, into)
		} else if into != nil && spec.Streams[into.Text].From != "" {
			b.report(into.Errorf("names a stream that is derived from another, whose steps these events would skip"))
		}
	}
	return added
}

func (s streamSpec) onlyDeclares() bool {
	return s.From == "" && len(s.Steps) == 0 && (s.Fields != nil || s.Time != "")
}

// fedStreams names the streams that sources put their events in.
func (b *builder) fedStreams(doc *document.Node) (names []string) {
	for _, entry := range doc.Get("sources").All() {
		names = append(names, b.into[entry.Key]...)
	}
	return names
}

// step returns a stand-in after a mistake, or the engine would find another.
func (b *builder) step(written document.Located[stepSpec]) alerting.Step {
	spec := &written.Value
	kinds := []bool{spec.Filter.Node != nil, spec.Map != nil, spec.Bloblang.Node != nil, spec.Dedupe != nil}
	var step alerting.Step
	switch {
	case written.Node == nil:
	case len(slices.DeleteFunc(kinds, func(set bool) bool { return !set })) != 1:
		if len(written.Node.Children) != 1 || document.Accepts[stepSpec](written.Node.Children[0].Key) {
			b.report(written.Node.Errorf("must be exactly one of filter, map, bloblang and dedupe"))
		}
	case spec.Filter.Node != nil:
		step.Filter = b.discreetCondition(spec.Filter)
	case spec.Map != nil:
		step.Map = b.jsonTemplate(spec.Map, "application/json")
	case spec.Bloblang.Node != nil:
		step.Map = compileTemplate(b, b.mappings, spec.Bloblang)
	default:
		step.Dedupe = b.dedupe(spec.Dedupe)
	}
	if step.Filter == nil && step.Map == nil && step.Dedupe == nil {
		step.Map = template.Empty()
	}
	return step
}
