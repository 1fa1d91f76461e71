package cep

import (
	"maps"
	"slices"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/aggregate"
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	"github.com/tocsin/tocsin/internal/queue"
)

// groups keeps the aggregates of each key. With no keys there is one group.
type groups struct {
	st      *statement
	keys    []scalar.Expr
	calls   []aggregateCall
	leaving aggregate.Leaving
	// reads is what decides a row's share: whether it counts, its key and its values.
	reads trace
	// shares remembers each row's, if working it out again as the row leaves could give another.
	shares map[uint64]share

	byKey   map[string]*group
	inOrder queue.List[group]
	// current is the group that aggregates are read from.
	current *group
	// share is that of the row in hand.
	share
}

// A share is what a row adds to its group. A value that is missing adds nothing.
type share struct {
	key    []byte
	values flow.Row
}

func (s share) size() int { return 80 + len(s.key) + s.values.Size() }

type aggregateCall struct {
	aggregate.Func
	filter scalar.Expr
}

type group struct {
	states []aggregate.State
	// room saves most groups an allocation for states, and each update a cache miss.
	room  [2]aggregate.State
	rows  int64
	bytes int
	// sample is a row of each source, from which the group's properties are read.
	sample []flow.Row
	// touched is the last update that changed it.
	touched uint64
	pacing
	key   string
	place queue.Link[group]
}

const groupBytes = 256

func newGroups(st *statement, leaving aggregate.Leaving) *groups {
	return &groups{st: st, leaving: leaving, byKey: map[string]*group{}}
}

// read compiles expressions that decide a row's share.
func (gs *groups) read(compile func()) trace {
	found := gs.st.traced(compile)
	found.keep()
	gs.reads.add(found)
	return found
}

// finish is called once all that decides a share is compiled.
func (gs *groups) finish() {
	if gs.reads.varies && gs.leaving != aggregate.Never {
		gs.shares = map[uint64]share{}
	}
	gs.values = make(flow.Row, len(gs.calls))
}

func (gs *groups) compileCall(sc scope, name string, e *ast.Call) scalar.Expr {
	sc.groups = nil
	positional := name == "first" || name == "last"
	if len(e.Args) == 0 || len(e.Args) > 2 || positional && len(e.Args) > 1 {
		if positional {
			gs.st.refuse(e, "%s takes one value; an index is not supported", name)
		} else {
			gs.st.refuse(e, "%s takes a value, and perhaps a condition", name)
		}
		return null()
	}
	var call aggregateCall
	arg := scalar.Constant(scalar.Bool, event.OfBool(true))
	gs.read(func() {
		if star, ok := e.Args[0].(*ast.Star); !ok || star.Of != nil || e.Distinct || name != "count" && name != "countever" {
			arg = sc.compile(e.Args[0])
		}
		if len(e.Args) == 2 {
			call.filter = sc.condition(e.Args[1])
		}
	})
	var err error
	if call.Func, err = aggregate.Compile(name, arg, e.Distinct, gs.leaving); err != nil {
		gs.st.refuse(e, "%v", err)
		return null()
	}
	at := len(gs.calls)
	gs.calls = append(gs.calls, call)
	return scalar.Leaf(call.Result, func(*event.Event) (event.Value, error) { return gs.current.states[at].Value(), nil })
}

// weigh works out the share of the current rows, and reports whether it could.
func (gs *groups) weigh() (ok bool) {
	if gs.key, ok = gs.st.AppendKey(gs.key[:0], gs.keys); !ok {
		return false
	}
	for i := range gs.calls {
		call := &gs.calls[i]
		if gs.values[i] = (event.Value{}); !gs.st.Holds(call.filter) {
			continue
		}
		v, ok := gs.st.Eval(call.Arg)
		if !ok {
			return false
		}
		if !v.IsNull() {
			gs.values[i] = v
		} else if call.TakesNull {
			gs.values[i] = event.OfNull()
		}
	}
	return true
}

// entering returns the group of the current rows, or nil if they do not count.
func (gs *groups) entering(id uint64, where scalar.Expr) *group {
	if !gs.st.Holds(where) || !gs.weigh() {
		return nil
	}
	if gs.shares != nil {
		gs.forget(id)
		gs.remember(id, share{slices.Clone(gs.key), gs.values.Clone()})
	}
	if g := gs.byKey[string(gs.key)]; g != nil {
		return g
	}
	return gs.create(string(gs.key))
}

// departing is entering for rows that leave. Their errors were reported as they came.
func (gs *groups) departing(id uint64, where scalar.Expr) *group {
	if gs.shares != nil {
		was, counted := gs.forget(id)
		if !counted {
			return nil
		}
		copy(gs.values, was.values)
		return gs.byKey[string(was.key)]
	}
	gs.st.muted = true
	counted := gs.st.Holds(where) && gs.weigh()
	if gs.st.muted = false; !counted {
		return nil
	}
	return gs.byKey[string(gs.key)]
}

func (gs *groups) remember(id uint64, s share) {
	gs.shares[id] = s
	gs.st.Charge(s.size())
}

func (gs *groups) forget(id uint64) (share, bool) {
	s, ok := gs.shares[id]
	if ok {
		delete(gs.shares, id)
		gs.st.Charge(-s.size())
	}
	return s, ok
}

// add puts the share in hand into g.
func (gs *groups) add(g *group, id uint64) {
	for i, state := range g.states {
		if v := gs.values[i]; v.Kind() != event.Missing {
			state.Add(id, v)
		}
	}
	g.rows++
	gs.remeasure(g)
}

func (gs *groups) subtract(g *group, id uint64) {
	for i, state := range g.states {
		if v := gs.values[i]; !v.IsNull() || gs.calls[i].TakesNull {
			state.Remove(id, v)
		}
	}
	g.rows = max(g.rows-1, 0)
	gs.remeasure(g)
}

func (gs *groups) remeasure(g *group) {
	bytes := 0
	for _, state := range g.states {
		bytes += state.Size()
	}
	if bytes != g.bytes {
		gs.st.Charge(bytes - g.bytes)
		g.bytes = bytes
	}
}

// blank returns a group that has no rows and is not kept.
func (gs *groups) blank() *group {
	g := new(group)
	gs.reset(g)
	return g
}

func (gs *groups) reset(g *group) {
	g.states = g.room[:0]
	for _, call := range gs.calls {
		g.states = append(g.states, call.New())
	}
}

func (gs *groups) create(key string) *group {
	g := gs.blank()
	g.key, gs.byKey[key] = key, g
	gs.inOrder.Push(g, &g.place)
	gs.st.Charge(groupBytes + len(key))
	gs.remeasure(g)
	return g
}

func (gs *groups) free(g *group) {
	delete(gs.byKey, g.key)
	g.place.Leave()
	gs.setSample(g, nil)
	gs.st.Charge(-groupBytes - len(g.key) - g.bytes)
}

func (gs *groups) setSample(g *group, sample []flow.Row) {
	gs.st.Charge(sizeOfRows(sample) - sizeOfRows(g.sample))
	g.sample = sample
}

func sizeOfRows(rows []flow.Row) (size int) {
	for _, row := range rows {
		size += row.Size()
	}
	return size
}

func (gs *groups) Save(e *flow.Encoder) {
	e.Len(gs.inOrder.Len())
	for g := range gs.inOrder.All() {
		e.Text(g.key)
		e.Int(g.rows)
		saveRows(e, g.sample)
		for _, state := range g.states {
			state.Save(e)
		}
	}
	e.Len(len(gs.shares))
	for _, id := range slices.Sorted(maps.Keys(gs.shares)) {
		e.Uint(id)
		e.Text(string(gs.shares[id].key))
		e.Row(gs.shares[id].values)
	}
}

func (gs *groups) Load(d *flow.Decoder) {
	for range d.Len() {
		g := gs.create(d.Text())
		g.rows = d.Int()
		gs.setSample(g, loadRows(d))
		for _, state := range g.states {
			state.Load(d)
		}
		gs.remeasure(g)
	}
	for range d.Len() {
		gs.remember(d.Uint(), share{[]byte(d.Text()), d.Row()})
	}
}

func loadRows(d *flow.Decoder) (rows []flow.Row) {
	for range d.Len() {
		rows = append(rows, d.Row())
	}
	return rows
}
