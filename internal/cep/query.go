package cep

import (
	"iter"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/aggregate"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A query turns the tuples that enter and leave into rows of output.
type query struct {
	st      *statement
	sources []*source
	// contents yields the tuples that are in the windows.
	contents      iter.Seq[[]item]
	where, having scalar.Expr
	groups        *groups
	output        *output
	rate          *rate

	rows ast.Rows
	// grouped is set if there are keys or aggregates. If they are all that is
	// selected, perGroup is, and a row is given for each group that changes.
	// Otherwise one is given for each tuple.
	grouped, perGroup bool
	// lastOfGroup is set if, of the tuples that move together, only each group's last gives a row.
	lastOfGroup bool
	// leavesFirst is set if the tuples that leave give their rows before any enters.
	leavesFirst bool
	// resamples is set if the properties in a group's key can differ within it.
	resamples bool
	// momentary is set if aggregates cover only the tuples of one update.
	momentary bool

	order       []ordering
	distinct    bool
	skip, limit int64

	// What the current update has done.
	updates           uint64
	arrived, departed []change
	touched           []*group
	results           []result
	values            flow.Row
}

type ordering struct {
	scalar.Expr
	descending bool
}

type change struct {
	tuple []item
	group *group
}

// A result is a row of output, followed by the values that it is sorted by.
type result struct {
	row   flow.Row
	group *group
}

func (q *query) hasKeys() bool { return len(q.groups.keys) > 0 }

func (q *query) showsContents() bool {
	return q.rate != nil && q.rate.kind == ast.OutputSnapshot && !q.perGroup
}

func (q *query) bind(tuple []item, leaving bool) {
	for i, s := range q.sources {
		s.item, s.leaving = tuple[i], leaving
	}
}

func (q *query) update(entered, left []item, forced bool) {
	for q.leavesFirst && len(left) > 0 {
		together := len(q.sources)
		if q.lastOfGroup {
			together = len(left)
		}
		q.step(nil, left[:together], false)
		left = left[together:]
	}
	q.step(entered, left, forced)
}

// step makes all of its changes, and then gives their rows.
func (q *query) step(entered, left []item, forced bool) {
	q.updates++
	q.arrived, q.departed, q.touched = reuse(q.arrived), reuse(q.departed), reuse(q.touched)
	q.clearResults()
	for width := len(q.sources); len(entered) > 0; entered = entered[width:] {
		q.enter(entered[:width])
	}
	for width := len(q.sources); len(left) > 0; left = left[width:] {
		q.leave(left[:width])
	}
	if len(q.arrived)+len(q.departed) == 0 && !forced {
		return
	}
	if q.lastOfGroup {
		q.arrived, q.departed = lastOfEachGroup(q.arrived), lastOfEachGroup(q.departed)
	}
	if q.perGroup && !q.hasKeys() {
		q.touch(q.whole())
	}
	switch {
	case q.st.preloading:
	case q.rate != nil:
		q.rate.update()
	default:
		q.project()
		q.publish()
	}
	for _, g := range q.touched {
		q.release(g)
	}
}

// lastOfEachGroup keeps the order in which the groups first appear.
func lastOfEachGroup(changes []change) []change {
	if len(changes) < 2 {
		return changes
	}
	kept, places := changes[:0], map[*group]int{}
	for _, c := range changes {
		if at, seen := places[c.group]; seen {
			kept[at] = c
		} else {
			kept, places[c.group] = append(kept, c), len(kept)
		}
	}
	clear(changes[len(kept):])
	return kept
}

func (q *query) clearResults() { q.results, q.values = reuse(q.results), reuse(q.values) }

// whole returns the one group of a query that has no keys.
func (q *query) whole() *group {
	if g := q.groups.byKey[""]; g != nil {
		return g
	}
	return q.groups.create("")
}

func (q *query) enter(tuple []item) {
	q.bind(tuple, false)
	if !q.grouped {
		if q.st.Holds(q.where) {
			q.arrived = append(q.arrived, change{tuple: tuple})
		}
		return
	}
	id := idOf(tuple)
	g := q.groups.entering(id, q.where)
	if g == nil {
		return
	}
	if q.hasKeys() && (g.sample == nil || q.resamples || !q.perGroup && q.rate.repeatsGroups()) {
		sample := make([]flow.Row, len(tuple))
		for i, it := range tuple {
			if it.row != nil {
				sample[i] = it.row.Clone()
			}
		}
		q.groups.setSample(g, sample)
	}
	q.touch(g)
	q.groups.add(g, id)
	q.arrived = append(q.arrived, change{tuple, g})
}

func (q *query) leave(tuple []item) {
	q.bind(tuple, true)
	if !q.grouped {
		q.st.muted = true
		if q.st.Holds(q.where) {
			q.departed = append(q.departed, change{tuple: tuple})
		}
		q.st.muted = false
		return
	}
	id := idOf(tuple)
	if g := q.groups.departing(id, q.where); g != nil {
		q.touch(g)
		q.groups.subtract(g, id)
		q.departed = append(q.departed, change{tuple, g})
	}
}

// touch is called before g changes. The row that leaves for a group is the one that it had.
func (q *query) touch(g *group) {
	if g.touched == q.updates {
		return
	}
	g.touched, q.touched = q.updates, append(q.touched, g)
	if q.momentary {
		q.groups.reset(g)
	}
	if q.perGroup && q.rows != ast.IStream {
		q.showGroup(g)
	}
}

// release frees a group that has nothing to remember.
func (q *query) release(g *group) {
	lasting := !q.momentary && (len(q.groups.calls) > 0 || q.groups.leaving != aggregate.Never || q.rate.remembersGroups())
	if (g.rows == 0 || !lasting) && q.hasKeys() && !g.isHeld() && !q.rate.repeatsGroups() {
		q.groups.free(g)
	}
}

// project adds the rows of the current update to the results.
func (q *query) project() {
	switch {
	case q.rows == ast.RStream:
	case q.perGroup:
		for _, g := range q.touched {
			q.showGroup(g)
		}
	default:
		for _, c := range q.arrived {
			q.bind(c.tuple, false)
			q.show(c.group)
		}
	}
	if q.rows != ast.IStream && !q.perGroup {
		for _, c := range q.departed {
			q.bind(c.tuple, true)
			q.show(c.group)
		}
	}
}

func (q *query) showGroup(g *group) {
	for i, row := range g.sample {
		q.sources[i].item, q.sources[i].leaving = item{row: row}, false
	}
	q.show(g)
}

// show adds a result for the current rows and a group, if they meet the having clause.
func (q *query) show(g *group) {
	if q.groups.current = g; !q.st.Holds(q.having) {
		return
	}
	start := len(q.values)
	values, ok := q.output.appendRow(q.values)
	for _, by := range q.order {
		v, computed := q.st.Eval(by.Expr)
		values, ok = append(values, v), ok && computed
	}
	if ok {
		q.values, q.results = values, append(q.results, result{values[start:], g})
	}
}

// showContents adds a result for each tuple in the windows.
func (q *query) showContents() {
	for tuple := range q.contents {
		if q.bind(tuple, false); !q.st.Holds(q.where) {
			continue
		}
		if !q.grouped {
			q.show(nil)
		} else if q.groups.weigh() {
			if g := q.groups.byKey[string(q.groups.key)]; g != nil {
				q.show(g)
			}
		}
	}
}

// publish sorts the results, limits them, and sends them.
func (q *query) publish() {
	results, width := q.results, len(q.output.values)
	if len(q.order) > 0 {
		slices.SortStableFunc(results, func(a, b result) int { return q.compare(a.row[width:], b.row[width:]) })
	}
	results = results[min(q.skip, int64(len(results))):]
	if q.limit >= 0 {
		results = results[:min(q.limit, int64(len(results)))]
	}
	if q.distinct && len(results) > 1 {
		results = q.withoutRepeats(results)
	}
	for _, r := range results {
		q.output.send(r.row[:width])
	}
}

func (q *query) compare(a, b flow.Row) int {
	for i, by := range q.order {
		switch order := scalar.Compare(by.Type, a[i], b[i]); {
		case order == 0:
		case by.descending:
			return -order
		default:
			return order
		}
	}
	return 0
}

func (q *query) withoutRepeats(results []result) []result {
	seen := map[string]bool{}
	var key []byte
	return slices.DeleteFunc(results, func(r result) bool {
		key = key[:0]
		for i, x := range q.output.values {
			key = scalar.AppendKey(key, x.Type, r.row[i])
		}
		if seen[string(key)] {
			return true
		}
		seen[string(key)] = true
		return false
	})
}
