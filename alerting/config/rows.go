package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// RowsOf returns the name under which a rule reads what statements put in a
// stream, without the events that sources put there.
func RowsOf(stream string) string { return alerting.StatementsRule + "." + stream }

// withRows returns the program with the outputs that the job names by [RowsOf].
func (b *builder) withRows(program condition.Program, doc *document.Node) condition.Program {
	if program == nil {
		return nil
	}
	_, isOutline := program.(outline)
	aliases := map[string]string{}
	for _, reader := range slices.Concat(doc.Get("rules").All(), doc.Get("streams").All()) {
		from := reader.Get("from")
		stream, ok := strings.CutPrefix(from.Value(), RowsOf(""))
		if !ok {
			continue
		}
		if aliases[stream] = from.Text; !isOutline && !slices.Contains(program.Outputs(), stream) {
			b.warn(fmt.Sprintf("%s: no statement inserts into %q%s", from.Position(), stream, check.Suggest(stream, slices.Values(program.Outputs()))))
		}
	}
	if len(aliases) == 0 {
		return program
	}
	return &aliased{program, aliases}
}

// An aliased program emits the rows of some streams under a second name too.
type aliased struct {
	condition.Program
	aliases map[string]string
}

func (a *aliased) Outputs() []string {
	return slices.Concat(a.Program.Outputs(), slices.Sorted(maps.Values(a.aliases)))
}

func (a *aliased) NewMachine() condition.Machine {
	m := &aliasedMachine{Machine: a.Program.NewMachine()}
	m.twice = func(stream string, data []byte) {
		m.emit(stream, data)
		if alias, ok := a.aliases[stream]; ok {
			m.emit(alias, data)
		}
	}
	return m
}

type aliasedMachine struct {
	condition.Machine
	// twice calls emit, which is that of the call under way. It is made once, so that no event allocates.
	emit, twice condition.Emit
}

func (m *aliasedMachine) Apply(now time.Time, stream string, data []byte, emit condition.Emit) error {
	m.emit = emit
	return m.Machine.Apply(now, stream, data, m.twice)
}

func (m *aliasedMachine) Advance(now time.Time, emit condition.Emit) error {
	m.emit = emit
	return m.Machine.Advance(now, m.twice)
}

func (m *aliasedMachine) Upgrade(now time.Time, emit condition.Emit) error {
	m.emit = emit
	return m.Machine.Upgrade(now, m.twice)
}
