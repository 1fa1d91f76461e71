package alerting

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/internal/check"
)

// ForgetStatements drops the windows, patterns and variables that statements hold in
// a store. No engine may be running on it. Rows that they have emitted are still delivered.
func ForgetStatements(ctx context.Context, s store.Store) error {
	last := store.ID(bytes.Repeat([]byte{0xff}, len(store.ID{})))
	return s.Commit(ctx, &store.Batch{Trims: []store.Trim{{Table: stateTable(statementKeeper), Through: last}}})
}

// addResults declares the streams that statements emit. One may be a source's too.
func (p *plan) addResults(program condition.Program) {
	if program == nil {
		return
	}
	for _, name := range program.Outputs() {
		if p.streams[name] == nil {
			p.streams[name] = &stream{name: name, madeOnly: true}
		}
		p.streams[name].instead = nil
		p.results = append(p.results, p.streams[name])
	}
}

// connectStatements has the streams that statements read pass their events on.
func (p *plan) connectStatements(program condition.Program) error {
	if program == nil {
		return nil
	}
	var errs []error
	for _, name := range program.Inputs() {
		switch s, err := p.streams[name], p.checkFrom("statements", name); {
		case s == nil || err != nil:
			errs = append(errs, err)
		case slices.ContainsFunc(p.results, s.parent.comesFrom):
			errs = append(errs, check.Fieldf("statements", "cannot read %q, which steps derive from the statements' own output; let a statement do those steps", name))
		default:
			s.feedsStatements = !s.madeOnly
		}
	}
	return errors.Join(errs...)
}

// isRead reports whether anything but statements reads the stream of that name.
func (p *plan) isRead(name string) bool {
	s := p.streams[name]
	return s != nil && len(s.clauses)+len(s.derived) > 0
}
