package cep

import (
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
)

// A rate is an output clause: it decides when a query's rows go out, and which.
type rate struct {
	*query
	kind ast.OutputKind
	// A period lasts period milliseconds, or for count events.
	period, count int64
	// ofRows is set if rows are counted instead. Those of an update wait in uncounted.
	ofRows    bool
	uncounted []result
	// Nothing goes out before opens, nor until unheard more events have come.
	opens, unheard int64

	// Periods keep the phase of the first update, which was at anchor.
	anchored       bool
	anchor, ticked int64
	timer          flow.Timer
	tally
	// active is set if this period has had an update, and spoken if it has had its first row.
	active, spoken bool
	pending        []flow.Row
	marked         []*group
}

// A tally counts the tuples that enter and those that leave, each on their own.
type tally struct{ arrivals, departures int64 }

// reaches adds to t, and starts it again if either count has come to n.
func (t *tally) reaches(n int64, arrivals, departures int) bool {
	t.arrivals, t.departures = t.arrivals+int64(arrivals), t.departures+int64(departures)
	if max(t.arrivals, t.departures) < n {
		return false
	}
	*t = tally{}
	return true
}

// pacing is what a rate keeps in a group.
type pacing struct {
	// marked is set if the group has changed in this period, and last is its row, if that is known.
	marked bool
	last   flow.Row
	// quiet is set once output first has let a row of the group out.
	quiet *quiet
}

type quiet struct {
	timer flow.Timer
	tally
}

func (p *pacing) isHeld() bool { return p.marked || p.quiet != nil && p.quiet.timer.IsSet() }

func newRate(q *query, tree *ast.Output) *rate {
	r, constants := &rate{query: q, kind: tree.Kind, ofRows: tree.OfRows}, scope{st: q.st}
	r.timer = flow.Timer{Fire: r.tick, Phase: flow.Output}
	if tree.Every != nil {
		r.period = constants.fixedSpan(tree.Every, 1)
	}
	if tree.EveryEvents != nil {
		r.count = constants.fixedCount(tree.EveryEvents, 1)
	}
	if tree.AfterEvents != nil {
		r.unheard = constants.fixedCount(tree.AfterEvents, 0) + 1
	}
	var delay int64
	if tree.After != nil {
		delay = constants.fixedSpan(tree.After, 0)
	}
	// It goes first, as a pattern can match at time zero.
	q.st.starters = slices.Insert(q.st.starters, 0, func() { r.opens = q.st.Now() + delay })
	switch {
	case r.kind != ast.OutputDefault && r.period+r.count == 0:
		q.st.refuse(tree, "say how often, with every")
	case q.rows != ast.IStream && (r.kind == ast.OutputSnapshot || r.repeatsGroups() || r.kind == ast.OutputLast && q.perGroup):
		q.st.refuse(tree, "rstream and irstream are not supported with this kind of output")
	}
	q.st.parts = append(q.st.parts, r)
	return r
}

// repeatsGroups reports whether every group ever seen is in each output. r may be nil.
func (r *rate) repeatsGroups() bool { return r != nil && r.kind == ast.OutputAll && r.hasKeys() }

// remembersGroups reports whether groups matter even with no aggregates. r may be nil.
func (r *rate) remembersGroups() bool {
	return r != nil && (r.kind == ast.OutputSnapshot || r.kind == ast.OutputFirst && r.count > 0)
}

func (r *rate) update() {
	r.unheard = max(r.unheard-int64(len(r.arrived)), 0)
	open := r.unheard == 0 && r.st.Now() >= r.opens
	if r.kind == ast.OutputLast && r.perGroup {
		for _, g := range r.touched {
			r.mark(g)
		}
	}
	switch {
	case !open:
	case r.period+r.count == 0:
		r.project()
		r.publish()
	case r.kind == ast.OutputFirst && r.hasKeys():
		r.firstOfGroups()
	case r.ofRows && r.count > 0:
		r.countRows()
	case r.kind == ast.OutputFirst:
		r.first()
	default:
		r.hold()
		r.advance()
	}
}

func (r *rate) mark(g *group) {
	if !g.marked {
		g.marked, r.marked = true, append(r.marked, g)
	}
}

// hold keeps the rows of an update that will be needed at the end of the period.
func (r *rate) hold() {
	r.active = true
	if r.kind == ast.OutputSnapshot || r.perGroup && (r.kind == ast.OutputLast || r.repeatsGroups()) {
		return
	}
	r.project()
	for _, res := range r.results {
		r.keep(res)
	}
}

func (r *rate) keep(res result) {
	row, g := res.row.Clone(), res.group
	r.st.Charge(row.Size())
	if r.kind != ast.OutputLast {
		if r.pending = append(r.pending, row); r.repeatsGroups() {
			r.mark(g)
		}
		return
	}
	if g == nil {
		g = r.whole()
	}
	if r.mark(g); g.last != nil {
		r.st.Charge(-g.last.Size())
	}
	g.last = row
}

// countRows takes an update's rows one by one, since a period may end at any of them.
func (r *rate) countRows() {
	r.project()
	if r.kind == ast.OutputFirst {
		r.results = slices.DeleteFunc(r.results, func(result) bool {
			later := r.arrivals > 0
			r.reaches(r.count, 1, 0)
			return later
		})
		r.publish()
		return
	}
	r.uncounted = append(reuse(r.uncounted), r.results...) // end overwrites the results, but not their values
	for _, res := range r.uncounted {
		if r.keep(res); r.reaches(r.count, 1, 0) {
			r.end()
		}
	}
}

// advance counts an update towards the end of the period.
func (r *rate) advance() {
	if r.count > 0 {
		if r.reaches(r.count, len(r.arrived), len(r.departed)) {
			r.end()
		}
		return
	}
	if r.timer.IsSet() {
		return
	}
	now := r.st.Now()
	if !r.anchored {
		r.anchored, r.anchor, r.ticked = true, now, now
	}
	// What a timer does at the end of a period belongs to it. An event then is in the next.
	if r.st.timeline.firing && r.ticked < now {
		now--
	}
	r.st.Set(&r.timer, nextTick(r.anchor, r.period, now))
}

// tick ends a period. The timer rests while periods would have nothing to show.
func (r *rate) tick() {
	r.updates++
	r.ticked = r.st.Now()
	r.end()
	if r.kind == ast.OutputSnapshot || r.repeatsGroups() || r.perGroup && !r.hasKeys() && r.kind != ast.OutputFirst {
		r.st.Set(&r.timer, nextTick(r.anchor, r.period, r.ticked))
	}
}

func (r *rate) end() {
	if r.kind == ast.OutputFirst {
		r.spoken = false
		return
	}
	r.clearResults()
	for _, row := range r.pending {
		r.results = append(r.results, result{row: row})
	}
	r.showState()
	r.publish()
	r.st.Charge(-sizeOfRows(r.pending))
	r.pending, r.active = nil, false
	for _, g := range r.marked {
		if g.last != nil {
			r.st.Charge(-g.last.Size())
		}
		if g.marked, g.last = false, nil; g.touched != r.updates { // or else the update releases it
			r.release(g)
		}
	}
	r.marked = r.marked[:0]
}

// showState adds the rows that stand for how things are at the end of a period.
func (r *rate) showState() {
	switch {
	case r.perGroup && !r.hasKeys():
		if !r.active || r.kind == ast.OutputLast || r.kind == ast.OutputSnapshot {
			r.showGroup(r.whole())
		}
	case r.showsContents():
		r.showContents()
	case r.kind == ast.OutputLast:
		for _, g := range r.marked {
			if r.perGroup {
				r.showGroup(g)
			} else {
				r.results = append(r.results, result{row: g.last})
			}
		}
	case r.kind == ast.OutputSnapshot, r.repeatsGroups():
		for g := range r.groups.inOrder.All() {
			if !g.marked {
				r.showGroup(g)
			}
		}
	}
}

// first lets out the first rows of a period. With a having clause, periods count
// only once it has been met.
func (r *rate) first() {
	if !r.spoken {
		if r.project(); r.ofRows {
			r.results = r.results[:min(1, len(r.results))]
		}
		r.publish()
		r.spoken = len(r.results) > 0
	}
	if r.spoken || r.having.Node == nil {
		r.advance()
	}
}

// firstOfGroups lets out a row of each group that has waited a whole period since its last.
func (r *rate) firstOfGroups() {
	r.project()
	r.results = slices.DeleteFunc(r.results, func(res result) bool {
		g := res.group
		switch {
		case g.quiet == nil:
			r.quieten(g)
		case r.count > 0:
			return !g.quiet.reaches(r.count, 1, 0)
		case g.quiet.timer.At() > r.st.Now():
			return true
		}
		if r.period > 0 {
			r.st.Set(&g.quiet.timer, r.st.Now()+r.period)
		}
		return false
	})
	r.publish()
}

func (r *rate) quieten(g *group) {
	g.quiet = &quiet{timer: flow.Timer{Phase: flow.Output, Fire: func() {
		g.quiet = nil
		r.release(g)
	}}}
}
