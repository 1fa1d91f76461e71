package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
)

// A Statement describes one that a job runs, for people.
type Statement struct {
	// Name is empty if the file gives none. Position is its file, line and column.
	Name, Position string
	// Text is on one line, and has the names of variables rather than their values.
	Text string
}

// compileStatements returns nil if there are none, and an outline after a mistake.
func (b *builder) compileStatements(spec *jobSpec, doc *document.Node) condition.Program {
	streams, written := b.declarations(doc), doc.Get("statements")
	if len(spec.Statements) == 0 {
		for _, s := range streams.Children {
			b.warn(fmt.Sprintf("%s: fields and time have no effect, as there is no statement", s.Position()))
		}
		return nil
	}
	statements := document.NewList(written.Place, "statements")
	for _, item := range itemsOf(written) {
		statements.Children = append(statements.Children, b.statement(item))
	}
	d, err := b.dialectOf(written)
	if b.report(err); err != nil {
		return outlineOf(statements, doc)
	}
	settings := document.NewMap(written.Place, "", streams, statements)
	if spec.Capacity.StateBytes > 0 {
		settings = settings.With(doc.Get("capacity").Get("state_bytes"))
	}
	b.statementSettings = settings.With(document.NewText(written.Place, "language", d.name))
	program, err := d.compile(settings)
	if err != nil {
		b.reportWrongStatements(d, settings, doc, err)
		return outlineOf(statements, doc)
	}
	if !b.checkInputs(program, statements.Children, doc, nil) {
		known := b.streamNames(doc)
		return outline{
			inputs:  slices.DeleteFunc(program.Inputs(), func(name string) bool { return !slices.Contains(known, name) }),
			outputs: program.Outputs(),
		}
	}
	return b.discreetProgram(statements, program)
}

// itemsOf takes a lone statement as a list of one.
func itemsOf(statements *document.Node) []*document.Node {
	if statements.Kind == document.List {
		return statements.Children
	}
	return []*document.Node{statements}
}

// cutWindow matches a comment that is likely the rest of a statement, on its line or the next.
var cutWindow = regexp.MustCompile(`^(?:[ \t]+#\pL|\s+#[\w.:]+\()`)

// statement returns an item of the list as a mapping of its name and text.
func (b *builder) statement(item *document.Node) *document.Node {
	if text := cmp.Or(item.Get("text"), item); cutWindow.Match(text.After()) {
		b.report(text.Errorf(`YAML reads " #" as the start of a comment; put the statement in quotes or beneath "|", or a space after the "#" of a real comment`))
	}
	if item.Kind != document.Map {
		return document.NewMap(item.Place, "", item.As("text"))
	}
	if len(item.Children) == 1 && strings.Contains(item.Children[0].Key, " ") {
		b.report(item.Errorf(`YAML reads ": " as the end of a key; put the statement in quotes, or beneath "- |"`))
		pair := item.Children[0]
		return document.NewMap(item.Place, "", document.NewText(item.Place, "text", pair.Key+": "+asWritten(pair)))
	}
	b.report(document.Decode(item, new(statementSpec)))
	return document.NewMap(item.Place, "", item.Get("name"), item.Get("text"))
}

// declarations lists the streams that have fields or a time, as [AddLanguage] describes.
func (b *builder) declarations(doc *document.Node) *document.Node {
	streams := document.NewList(doc.Place, "streams")
	for _, entry := range doc.Get("streams").All() {
		written := entry.Get("fields")
		if written == nil && entry.Get("time") == nil {
			continue
		}
		fields := document.NewList(entry.Need("fields").Place, "fields")
		for _, field := range written.All() {
			if written.Kind == document.Map {
				fields.Children = append(fields.Children, b.field(field))
			}
		}
		streams.Children = append(streams.Children, document.NewMap(entry.Place, "", nameOf(entry), fields, b.barePath(entry.Get("time"))))
	}
	return streams
}

func (b *builder) field(written *document.Node) *document.Node {
	if written.Kind != document.Map {
		return document.NewMap(written.Place, "", nameOf(written), written.As("type"))
	}
	b.report(document.Decode(written, new(fieldSpec)))
	return document.NewMap(written.Place, "", nameOf(written), written.Get("type"), b.barePath(written.Get("path")))
}

func nameOf(entry *document.Node) *document.Node {
	return document.NewText(entry.AtKey(), "name", entry.Key)
}

// reportWrongStatements also looks for misspelled streams in the statements that are right.
func (b *builder) reportWrongStatements(d dialect, settings, doc *document.Node, err error) {
	statements := settings.Get("statements")
	// What follows a statement that lacks a variable may be wrong only for want of it.
	unsure := slices.IndexFunc(statements.Children, func(s *document.Node) bool { return b.variables.areLacking(s.Get("text")) })
	isWrong := map[int]bool{}
	for _, mistake := range check.Split(err) {
		i := -1
		if field, ok := errors.AsType[*check.FieldError](mistake); ok {
			_, _ = fmt.Sscanf(field.Field, "statements[%d]", &i) // any other setting leaves -1
		}
		if isWrong[i] = true; unsure < 0 || i < unsure {
			b.report(b.inSettings(settings, mistake))
		}
	}
	var right, wrong []*document.Node
	for i, s := range statements.Children {
		if isWrong[i] {
			wrong = append(wrong, s)
		} else {
			right = append(right, s)
		}
	}
	if program, err := d.compile(settings.With(document.NewList(statements.Place, "statements", right...))); err == nil {
		b.checkInputs(program, right, doc, wrong)
	}
}

// checkInputs reports the streams that statements read and that nothing makes,
// unless one of the wrong statements might.
func (b *builder) checkInputs(program condition.Program, statements []*document.Node, doc *document.Node, wrong []*document.Node) (ok bool) {
	known, ok := append(b.streamNames(doc), program.Outputs()...), true
	for _, name := range program.Inputs() {
		if slices.Contains(known, name) || mention(wrong, name) {
			continue
		}
		ok = false
		cause := fmt.Sprintf("there is no source or stream named %q%s", name, check.Suggest(name, slices.Values(known)))
		reads := readsOf(statements, name)
		for text, offset := range reads {
			b.report(b.inProgram(text, dsl.Locate("statement", text.Text, &expr.Error{Offset: offset, Cause: cause})))
		}
		if len(reads) == 0 {
			b.report(doc.Need("statements").Errorf("%s", cause))
		}
	}
	return ok
}

func (b *builder) streamNames(doc *document.Node) []string {
	return slices.Concat(slices.Collect(doc.Get("sources").Keys()), slices.Collect(doc.Get("streams").Keys()), b.fedStreams(doc))
}

var (
	// notCode matches the strings and comments of a statement.
	notCode = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|/\*.*?\*/|(?://|--)[^\n]*`)
	// leads match what comes before a stream's name, the surest first.
	leads = []string{`(?i:\b(?:from|join)|^\s*on)\s+`, `(?i:\bevery|\bnot|->|\[|\w\s*=)[\s(]*`, `(?:^|[^.\w])`}
)

// readsOf returns where in their texts the statements name a stream. A program
// tells only the name, so this goes by the words around it.
func readsOf(statements []*document.Node, stream string) map[*document.Node]int {
	reads := map[*document.Node]int{}
	for _, lead := range leads {
		read := regexp.MustCompile(lead + "`?(" + regexp.QuoteMeta(stream) + `)(?:$|\W)`)
		for _, s := range statements {
			text := s.Need("text")
			code := notCode.ReplaceAllStringFunc(text.Text, func(other string) string { return strings.Repeat(" ", len(other)) })
			if at := read.FindStringSubmatchIndex(code); at != nil {
				reads[text] = at[2]
			}
		}
		if len(reads) > 0 {
			break
		}
	}
	return reads
}

// mention reports whether any of the statements may read or make the stream.
func mention(statements []*document.Node, stream string) bool {
	return slices.ContainsFunc(statements, func(s *document.Node) bool {
		return strings.Contains(s.Get("text").Value(), stream) || s.Get("name").Value() == stream || strings.HasPrefix(stream, "statement-")
	})
}

// An outline stands in for statements that have a mistake, for the engine's checks.
type outline struct{ inputs, outputs []string }

func (o outline) Inputs() []string            { return o.inputs }
func (o outline) Outputs() []string           { return o.outputs }
func (outline) NewMachine() condition.Machine { return nil }

// outlineOf guesses that the statements make any stream that the job reads and they mention.
func outlineOf(statements, doc *document.Node) (o outline) {
	for _, reader := range slices.Concat(doc.Get("rules").All(), doc.Get("streams").All()) {
		if name := reader.Get("from").Value(); name != "" && mention(statements.Children, name) {
			o.outputs = append(o.outputs, name)
		}
	}
	return o
}

// keepStatementsIfWanted leaves the statements out unless they lead to a rule that is switched on.
func (b *builder) keepStatementsIfWanted(written *document.Node, wanted demand) {
	program := b.job.Config.Statements
	on, named := wanted[allStatements]
	if program != nil && !named {
		b.warn(fmt.Sprintf("%s: no rule reads what the statements make (%s), so they are not run", written.Position(), shortList(program.Outputs())))
	}
	if !on {
		b.job.Config.Statements = nil
		return
	}
	if program != nil && b.statementSettings != nil {
		b.job.Config.Statements = identifiable(program)
		// The outputs include the names that rules read rows by.
		if b.keeps(part{statementsPart, "statements"}, b.driverPrint(b.statementSettings, slices.Sorted(slices.Values(program.Outputs()))...)) {
			b.job.Config.Statements = b.running.Config.Statements
		}
	}
	for _, item := range itemsOf(written) {
		text := item
		if item.Kind == document.Map {
			text = item.Get("text")
		}
		b.job.Statements = append(b.job.Statements, Statement{
			Name: asWritten(item.Get("name")), Position: item.Position(), Text: strings.Join(strings.Fields(asWritten(text)), " "),
		})
	}
}
