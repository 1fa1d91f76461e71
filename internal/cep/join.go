package cep

import (
	"fmt"
	"slices"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A join turns changes in its sources into tuples that enter and leave. A tuple is
// an item of each source, and tuples are passed end to end in one slice.
type join struct {
	st    *statement
	sides []*side
	outer bool
	// driver is the side that alone sets off the join, if one is unidirectional.
	driver  *side
	changed bool
	next    func(entered, left []item, forced bool)

	entered, left []item
	// seen keeps a tuple from being found through two of its rows.
	seen map[uint64]bool
	full bool
}

type side struct {
	*table
	kind ast.JoinKind
	on   scalar.Expr
	// arrived and departed are changes that the table does not have yet.
	arrived  []item
	departed []uint64

	// plan is the order in which an inner join seeks the other sides.
	plan []probe
	// An outer join seeks this side from those before it, and from this side one of those.
	forward, backward probe
	backwardTo        int
}

func newJoin(sc scope, from []*ast.Source, where ast.Expr) *join {
	j := &join{st: sc.st}
	conditions := ast.Conjuncts(where)
	for i, s := range sc.sources {
		own := &side{table: newTable(s), kind: from[i].Join}
		s.next = func(entered, left []item, _ bool) { j.note(own, entered, left) }
		j.sides, j.outer = append(j.sides, own), j.outer || own.kind != ast.InnerJoin
		own.on = scope{st: sc.st, sources: sc.sources[:i+1]}.condition(from[i].On)
		conditions = append(conditions, ast.Conjuncts(from[i].On)...)
		j.check(own, from[i])
	}
	for i, own := range j.sides {
		if j.outer {
			j.planOuter(scope{st: sc.st, sources: sc.sources[:i+1]}, i, ast.Conjuncts(from[i].On))
		} else if j.driver == nil || j.driver == own {
			j.planInner(sc, own, conditions)
		}
	}
	sc.st.join = j
	return j
}

func (j *join) check(own *side, from *ast.Source) {
	switch {
	case from.Unidirectional && j.driver != nil:
		j.st.refuse(from, "only one stream of a join can be unidirectional")
	case from.Unidirectional && len(from.Views) > 0:
		j.st.refuse(from.Views[0], "a unidirectional stream keeps no rows, so it takes no window")
	case from.Unidirectional:
		j.driver = own
	case !own.isWindowed():
		j.st.refuse(from, "a joined stream needs a window, such as std:lastevent() or win:time(1 min), or to be unidirectional")
	}
}

// planInner goes at each step to the side that the most equalities lead to.
func (j *join) planInner(sc scope, start *side, conditions []ast.Expr) {
	unknown := slices.DeleteFunc(slices.Clone(sc.sources), func(s *source) bool { return s == start.source })
	for len(unknown) > 0 {
		var best equalities
		at := 0
		for i, s := range unknown {
			if by, _ := sc.split(conditions, s, unknown); i == 0 || len(by.own) > len(best.own) {
				best, at = by, i
			}
		}
		start.plan = append(start.plan, j.sides[slices.Index(sc.sources, unknown[at])].probe(best))
		unknown = slices.Delete(unknown, at, at+1)
	}
}

func (j *join) planOuter(sc scope, k int, on []ast.Expr) {
	own := j.sides[k]
	by, _ := sc.split(on, own.source, nil)
	own.forward = own.probe(by)
	for i, earlier := range j.sides[:k] {
		if by, _ := sc.split(on, earlier.source, sc.sources[:k]); len(by.own) > 0 {
			own.backward, own.backwardTo = earlier.probe(by), i
			return
		}
	}
}

func (j *join) note(own *side, entered, left []item) {
	for _, it := range entered {
		own.arrived = append(own.arrived, item{it.id, it.row.Clone()})
	}
	for _, it := range left {
		own.departed = append(own.departed, it.id)
	}
	j.changed = true
}

// settle joins what left with the tables as they were, and what entered with the
// tables as they now are.
func (j *join) settle() {
	if !j.changed {
		return
	}
	j.changed, j.entered, j.left = false, reuse(j.entered), reuse(j.left)
	j.begin(func(own *side) bool { return len(own.departed) > 0 })
	for k, own := range j.sides {
		for _, id := range own.departed {
			if r := own.byID[id]; r != nil && j.driver == nil {
				j.from(k, r.item, &j.left)
			}
		}
	}
	for _, own := range j.sides {
		own.update(own != j.driver)
	}
	j.begin(func(own *side) bool { return len(own.arrived) > 0 })
	for k, own := range j.sides {
		for _, it := range own.arrived {
			if j.driver == nil || j.driver == own {
				j.from(k, it, &j.entered)
			}
		}
		own.arrived = reuse(own.arrived)
	}
	j.next(j.entered, j.left, false)
}

func (s *side) update(keeps bool) {
	if keeps {
		for _, it := range s.arrived {
			s.insert(it)
		}
	}
	for _, id := range s.departed {
		s.remove(id)
	}
	s.departed = reuse(s.departed)
}

func (j *join) begin(changed func(*side) bool) {
	j.seen, j.full = nil, false
	if first := slices.IndexFunc(j.sides, changed); first >= 0 && slices.ContainsFunc(j.sides[first+1:], changed) {
		j.seen = map[uint64]bool{}
	}
}

// from appends the tuples that have a given row of side k.
func (j *join) from(k int, it item, tuples *[]item) {
	j.sides[k].item = it
	if j.outer {
		j.around(k, len(j.sides)-1, func() { j.collect(tuples) })
	} else {
		j.seek(j.sides[k].plan, tuples)
	}
}

func (j *join) seek(plan []probe, tuples *[]item) {
	if len(plan) == 0 {
		if !slices.ContainsFunc(j.sides, func(s *side) bool { return !j.st.Holds(s.on) }) {
			j.collect(tuples)
		}
		return
	}
	for range plan[0].matches() {
		if j.seek(plan[1:], tuples); j.full {
			return
		}
	}
}

func (j *join) collect(tuples *[]item) {
	start := len(*tuples)
	if start >= maxRows*len(j.sides) {
		j.full = true
		j.st.Report(fmt.Errorf("the join gave over %d rows at once, and the rest were left out; join by an equality", maxRows))
		return
	}
	for _, own := range j.sides {
		*tuples = append(*tuples, own.item)
	}
	if j.seen != nil {
		id := idOf((*tuples)[start:])
		if j.seen[id] {
			*tuples = (*tuples)[:start]
		}
		j.seen[id] = true
	}
}

// idOf tells a tuple from the others, but for a chance of one in 2^64.
func idOf(tuple []item) uint64 {
	id := tuple[0].id
	for _, it := range tuple[1:] {
		id = (id ^ id>>30) * 0xbf58476d1ce4e5b9
		id = (id^id>>27)*0x94d049bb133111eb + it.id
	}
	return id
}

// around calls found with each tuple of an outer join of the sides up to last
// that has the current row of side k.
func (j *join) around(k, last int, found func()) {
	own, matched := j.sides[k], false
	try := func() {
		if j.st.Holds(own.on) {
			matched = true
			j.after(k+1, last, found)
		}
	}
	if own.backward.table == nil {
		j.every(k-1, try)
	} else {
		for range own.backward.matches() {
			j.around(own.backwardTo, k-1, try)
		}
	}
	if !matched && (k == 0 || own.kind == ast.RightJoin || own.kind == ast.FullJoin) {
		for _, earlier := range j.sides[:k] {
			earlier.item = item{}
		}
		j.after(k+1, last, found)
	}
}

// after extends the current rows of the sides before k to the sides up to last.
func (j *join) after(k, last int, found func()) {
	if j.full {
		return
	}
	if k > last {
		found()
		return
	}
	own, matched := j.sides[k], false
	for range own.forward.matches() {
		if j.st.Holds(own.on) {
			matched = true
			j.after(k+1, last, found)
		}
	}
	if !matched && (own.kind == ast.LeftJoin || own.kind == ast.FullJoin) {
		own.item = item{}
		j.after(k+1, last, found)
	}
}

// every calls found with each tuple of an outer join of the sides up to last. It
// reaches a tuple through the first row that it has.
func (j *join) every(last int, found func()) {
	for k, own := range j.sides[:last+1] {
		for range (probe{table: own.table}).matches() {
			j.around(k, last, func() {
				if !slices.ContainsFunc(j.sides[:k], func(s *side) bool { return s.id != 0 }) {
					found()
				}
			})
		}
	}
}

// tuples returns the whole of the join.
func (j *join) tuples() (all []item) {
	j.seen, j.full = nil, false
	if j.outer {
		j.every(len(j.sides)-1, func() { j.collect(&all) })
	} else {
		for r := range j.sides[0].all.All() {
			j.from(0, r.item, &all)
		}
	}
	return all
}
