package cep

import "slices"

// A trace is what some expressions were found to read, outside of aggregates.
type trace struct {
	reads []read
	// varies is set if the same rows can give another value later.
	varies bool
	// foreign is set if they read a pattern's tags.
	foreign bool
	// relative is set if they read other rows from the place of one, which a group does not have.
	relative bool
}

type read struct {
	source *source
	column int
}

// traced returns what the expressions that compile builds read, and keeps that
// from any trace that is in progress.
func (st *statement) traced(compile func()) trace {
	var found trace
	outer := st.trace
	st.trace = &found
	compile()
	st.trace = outer
	return found
}

func (st *statement) note(found trace) {
	if st.trace != nil {
		st.trace.add(found)
	}
}

func (t *trace) add(found trace) {
	t.reads = append(t.reads, found.reads...)
	t.varies, t.foreign, t.relative = t.varies || found.varies, t.foreign || found.foreign, t.relative || found.relative
}

// isOnlyOf reports whether the row of one source is all that decides the value.
func (t trace) isOnlyOf(s *source) bool {
	return !t.varies && !t.foreign && !slices.ContainsFunc(t.reads, func(r read) bool { return r.source != s })
}

func (t trace) touches(sources ...*source) bool {
	return slices.ContainsFunc(t.reads, func(r read) bool { return slices.Contains(sources, r.source) })
}

// keep has windows keep what was read, to be read again as a row leaves.
func (t trace) keep() {
	for _, r := range t.reads {
		if !slices.Contains(r.source.kept, r.column) {
			r.source.kept = append(r.source.kept, r.column)
		}
	}
}
