package cep

import "github.com/tocsin/tocsin/internal/cep/flow"

func (r *rate) Save(e *flow.Encoder) {
	for _, n := range r.numbers() {
		e.Int(*n)
	}
	for _, b := range r.flags() {
		e.Bool(*b)
	}
	r.st.SaveTimer(e, &r.timer)
	saveRows(e, r.pending)
	e.Len(len(r.marked))
	for _, g := range r.marked {
		e.Text(g.key)
		e.Row(g.last)
	}
	for g := range r.groups.inOrder.All() {
		if e.Bool(g.quiet != nil); g.quiet != nil {
			r.st.SaveTimer(e, &g.quiet.timer)
			e.Int(g.quiet.arrivals)
		}
	}
}

func (r *rate) numbers() []*int64 {
	return []*int64{&r.opens, &r.unheard, &r.anchor, &r.ticked, &r.arrivals, &r.departures}
}

func (r *rate) flags() []*bool { return []*bool{&r.anchored, &r.active, &r.spoken} }

func (r *rate) Load(d *flow.Decoder) {
	for _, n := range r.numbers() {
		*n = d.Int()
	}
	for _, b := range r.flags() {
		*b = d.Bool()
	}
	r.st.LoadTimer(d, &r.timer)
	r.pending = loadRows(d)
	r.st.Charge(sizeOfRows(r.pending))
	for range d.Len() {
		g := r.groups.byKey[d.Text()]
		if g == nil {
			d.Fail()
			return
		}
		r.mark(g)
		if g.last = d.Row(); g.last != nil {
			r.st.Charge(g.last.Size())
		}
	}
	for g := range r.groups.inOrder.All() {
		if d.Bool() {
			r.quieten(g)
			r.st.LoadTimer(d, &g.quiet.timer)
			g.quiet.arrivals = d.Int()
		}
	}
}
