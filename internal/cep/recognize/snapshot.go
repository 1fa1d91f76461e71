package recognize

import (
	"maps"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/flow"
)

func (r *recognizer) Save(e *flow.Encoder) {
	e.Len(len(r.partitions))
	for _, key := range slices.Sorted(maps.Keys(r.partitions)) {
		p := r.partitions[key]
		e.Text(key)
		e.Int(int64(p.base))
		e.Len(len(p.rows))
		for _, row := range p.rows {
			e.Uint(row.id)
			e.Int(row.at)
			e.Row(row.row)
			e.Uint(row.tested)
			e.Uint(row.held)
		}
		saveAttempts(e, p.attempts)
		saveAttempts(e, p.pending)
		r.SaveTimer(e, &p.timer)
	}
}

func (r *recognizer) Load(d *flow.Decoder) {
	for range d.Len() {
		p := r.open(strings.Clone(d.Text()))
		p.base = int(d.Int())
		for range d.Len() {
			p.push(entry{id: d.Uint(), at: d.Int(), row: d.Row().Clone(), tested: d.Uint(), held: d.Uint()})
		}
		p.attempts, p.pending = r.loadAttempts(d, p), r.loadAttempts(d, p)
		if r.LoadTimer(d, &p.timer); d.Err != nil {
			return
		}
		r.settle(p)
	}
}

func saveAttempts(e *flow.Encoder, attempts []attempt) {
	e.Len(len(attempts))
	for _, a := range attempts {
		for _, n := range [...]int{a.place, a.first, a.latest, a.last} {
			e.Int(int64(n))
		}
		e.Len(a.trail.depth)
		for t := &a.trail; t != nil; t = t.earlier {
			e.Int(int64(t.variable))
			e.Int(int64(t.count))
		}
	}
}

func (r *recognizer) loadAttempts(d *flow.Decoder, p *partition) []attempt {
	attempts := make([]attempt, d.Len())
	for i := range attempts {
		a := &attempts[i]
		a.place, a.first, a.latest, a.last = int(d.Int()), int(d.Int()), int(d.Int()), int(d.Int())
		if a.place < 0 || a.place >= len(r.places) || a.latest < p.base || a.last >= p.end() {
			d.Fail()
		}
		for t, depth := &a.trail, d.Len(); t != nil; t, depth = t.earlier, depth-1 {
			*t = run{variable: int(d.Int()), count: int(d.Int()), depth: depth}
			if depth > 0 {
				t.earlier = new(run)
			}
		}
	}
	return attempts
}
