package recognize

import (
	"iter"
	"slices"
	"unsafe"

	"github.com/tocsin/tocsin/internal/cep/flow"
)

// A partition is the rows of one key that still matter, and the attempts on them.
// Its rows are numbered as they come.
type partition struct {
	key      string
	rows     []entry
	base     int // the number of rows[0]
	rowBytes int
	attempts []attempt // the preferred first
	pending  []attempt // matches that wait out the interval, by their first row
	timer    flow.Timer
	held     int // the bytes that it is charged for
}

type entry struct {
	id  uint64
	at  int64
	row flow.Row
	// Which variables have been tested on this row alone, and which of them held.
	tested, held uint64
}

func (e *entry) size() int { return int(unsafe.Sizeof(*e)) + e.row.Size() }

// An attempt is a match in the making: the rows first to last, and the variable
// that took each. Where attempts are merged, it stands for several that start
// from first to latest, and has no trail.
type attempt struct {
	place               int
	first, latest, last int
	trail               run
}

// A run is consecutive rows that one variable took. Attempts share earlier runs.
type run struct {
	variable, count int
	depth           int // of earlier runs
	earlier         *run
}

// then returns r with one more row.
func (r run) then(variable int) run {
	switch {
	case r.count == 0:
		return run{variable: variable, count: 1}
	case r.variable == variable:
		r.count++
		return r
	}
	earlier := r
	return run{variable: variable, count: 1, depth: r.depth + 1, earlier: &earlier}
}

// anyVariable asks for the rows of all variables.
const anyVariable = -1

// backward yields the first and last row of each run of a variable, from the end.
func (a *attempt) backward(variable int) iter.Seq2[int, int] {
	return func(yield func(first, last int) bool) {
		for r, last := &a.trail, a.last; r != nil; r, last = r.earlier, last-r.count {
			if (variable == r.variable || variable == anyVariable) && !yield(last-r.count+1, last) {
				return
			}
		}
	}
}

// rowsOf returns the numbers of the rows that a variable took.
func (a *attempt) rowsOf(variable int) (all []int) {
	for first, last := range a.backward(variable) {
		for n := last; n >= first; n-- {
			all = append(all, n)
		}
	}
	slices.Reverse(all)
	return all
}

// The number of no row, and the index that asks for a variable's last.
const (
	noRow     = -1
	lastIndex = -1
)

// rowOf returns the number of the row that a variable took at an index.
func (a *attempt) rowOf(variable, index int) int {
	back := 0
	if index != lastIndex {
		back = -1 - index
		for first, last := range a.backward(variable) {
			back += last - first + 1
		}
	}
	for first, last := range a.backward(variable) {
		if back >= 0 && last-back >= first {
			return last - back
		}
		back -= last - first + 1
	}
	return noRow
}

func (p *partition) entry(n int) *entry { return &p.rows[n-p.base] }

func (p *partition) end() int { return p.base + len(p.rows) }

func (p *partition) push(e entry) {
	p.rows = append(p.rows, e)
	p.rowBytes += e.size()
}

// dropRows forgets the rows before number n.
func (p *partition) dropRows(n int) {
	for ; p.base < n; p.base++ {
		p.rowBytes -= p.rows[0].size()
		p.rows[0], p.rows = entry{}, p.rows[1:]
	}
}

// dropAttempts forgets the attempts that start before row n.
func (p *partition) dropAttempts(n int) {
	early := func(a attempt) bool { return a.latest < n }
	p.attempts, p.pending = slices.DeleteFunc(p.attempts, early), slices.DeleteFunc(p.pending, early)
}

// tidy drops the rows that neither an attempt nor prev needs, and returns the size of what is left.
func (p *partition) tidy(lookBack int) (size int) {
	needed := p.end()
	for _, list := range [...][]attempt{p.attempts, p.pending} {
		for _, a := range list {
			needed = min(needed, a.first)
			size += int(unsafe.Sizeof(a)) + a.trail.depth*int(unsafe.Sizeof(a.trail))
		}
	}
	p.dropRows(needed - lookBack)
	return size + int(unsafe.Sizeof(*p)) + len(p.key) + p.rowBytes
}
