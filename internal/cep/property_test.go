package cep_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

type sample struct {
	at int64
	k  string
	v  int
}

// A model is a window as plain code: what it holds once a sample has come.
type model struct {
	views string
	span  int64
	add   func(held []sample, s sample) []sample
}

func lastOf(n int, same func(a, b sample) bool) func([]sample, sample) []sample {
	return func(held []sample, s sample) []sample {
		alike := func(other sample) bool { return same(s, other) }
		if others := slices.DeleteFunc(slices.Clone(held), alike); len(held)-len(others) == n {
			at := slices.IndexFunc(held, alike)
			held = slices.Delete(held, at, at+1)
		}
		return append(held, s)
	}
}

var models = []model{
	{"#keepall", 0, lastOf(-1, always)},
	{"#time(4)", 4, lastOf(-1, always)},
	{"#length(3)", 0, lastOf(3, always)},
	{"#length(3)#time(4)", 4, lastOf(3, always)},
	{"#unique(v)", 0, lastOf(1, sameValue)},
	{"#unique(k)#time(4)", 4, lastOf(1, sameKey)},
	{"#groupwin(v)#length(2)#time(6)", 6, lastOf(2, sameValue)},
}

func always(_, _ sample) bool    { return true }
func sameKey(a, b sample) bool   { return a.k == b.k }
func sameValue(a, b sample) bool { return a.v == b.v }

// play sends samples to the first streams of A, B and C, with restores between
// them. Each second it checks the rows against what want makes of the windows.
func play(t *rapid.T, r *run, windows []model, ask func(now int64), want func(held [][]sample) []string) {
	held := make([][]sample, len(windows))
	send := func(i int, s sample) {
		r.send(s.at, string(rune('A'+i)), s.k, s.v)
		held[i] = windows[i].add(held[i], s)
	}
	for i := range windows {
		send(i, sample{0, "a", 1}) // so that periods start at once
	}
	for now := range rapid.Int64Range(1, 15).Draw(t, "seconds") {
		for range rapid.IntRange(0, 3).Draw(t, "samples") {
			send(rapid.IntRange(0, len(windows)-1).Draw(t, "stream"),
				sample{now, rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "k"), rapid.IntRange(1, 4).Draw(t, "v")})
		}
		if rapid.Bool().Draw(t, "restore") {
			r.restore()
		}
		for i, w := range windows {
			held[i] = slices.DeleteFunc(held[i], func(s sample) bool { return w.span > 0 && s.at+w.span <= now+1 })
		}
		r.rows = nil
		ask(now + 1)
		slices.Sort(r.rows)
		r.expect(slices.Sorted(slices.Values(want(held)))...)
	}
}

func summary(samples []sample) string {
	sum, low, high := 0, samples[0].v, samples[0].v
	for _, s := range samples {
		sum, low, high = sum+s.v, min(low, s.v), max(high, s.v)
	}
	return fmt.Sprintf(`{"s":"%d %d %d %d %d"}`, len(samples), sum, low, high, samples[0].v)
}

const summarized = `cast(count(*), string) || ' ' || cast(sum(v), string) || ' ' || cast(min(v), string) || ' ' ||
	cast(max(v), string) || ' ' || cast(first(v), string)`

func summaries(held [][]sample) (rows []string) {
	groups := map[string][]sample{}
	for _, s := range held[0] {
		groups[s.k] = append(groups[s.k], s)
	}
	for group := range maps.Values(groups) {
		rows = append(rows, summary(group))
	}
	return rows
}

func TestGroupsEqualARecomputation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := rapid.SampledFrom(models).Draw(t, "window")
		from := rapid.SampledFrom([]string{"A" + w.views, "W"}).Draw(t, "own window or named")
		r := start(t, define("insert into Out select "+summarized+" as s from "+from+" group by k output snapshot every 1 sec",
			"create window W"+w.views+" as A", "insert into W select * from A"))
		play(t, r, []model{w}, r.advance, summaries)
	})
}

func TestSubqueriesEqualARecomputation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := rapid.SampledFrom(models).Draw(t, "window")
		related := rapid.SampledFrom([]string{"a.k = b.k", "a.k like b.k"}).Draw(t, "indexed or not")
		from := " from A" + w.views + " a where " + related + ")"
		r := start(t, define("insert into Out select (select "+summarized+from+" as s from B b where b.k in (select k"+from))
		play(t, r, []model{w}, func(now int64) {
			for _, k := range []string{"a", "b", "c"} {
				r.send(now, "B", k, 0)
			}
		}, summaries)
	})
}

// joined joins tuples with samples by nested loops. A missing side is the zero sample.
func joined(tuples [][]sample, width int, kind string, with []sample, on func([]sample, sample) bool) (all [][]sample) {
	matched := make([]bool, len(with))
	for _, tuple := range tuples {
		before := len(all)
		for i, s := range with {
			if on(tuple, s) {
				all, matched[i] = append(all, append(slices.Clone(tuple), s)), true
			}
		}
		if len(all) == before && (kind == "left outer" || kind == "full outer") {
			all = append(all, append(slices.Clone(tuple), sample{}))
		}
	}
	for i, s := range with {
		if !matched[i] && (kind == "right outer" || kind == "full outer") {
			all = append(all, append(make([]sample, width), s))
		}
	}
	return all
}

func TestJoinsEqualNestedLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		windows := rapid.SliceOfN(rapid.SampledFrom(models), 3, 3).Draw(t, "windows")
		kinds := rapid.SliceOfN(rapid.SampledFrom([]string{"inner", "left outer", "right outer", "full outer"}), 2, 2).Draw(t, "kinds")
		partner := rapid.IntRange(0, 1).Draw(t, "what C joins")
		equals := rapid.SampledFrom([]string{"=", "like"}).Draw(t, "indexed or not")
		r := start(t, define(fmt.Sprintf(`insert into Out select coalesce(A.v, 0) * 100 + coalesce(B.v, 0) * 10 + coalesce(C.v, 0) as n
			from A%s %s join B%s on A.k = B.k %s join C%s on C.k %s %c.k output snapshot every 1 sec`,
			windows[0].views, kinds[0], windows[1].views, kinds[1], windows[2].views, equals, 'A'+partner)))
		play(t, r, windows, r.advance, func(held [][]sample) (rows []string) {
			tuples := slices.Collect(slices.Chunk(held[0], 1))
			tuples = joined(tuples, 1, kinds[0], held[1], func(tuple []sample, s sample) bool { return tuple[0].k == s.k })
			for _, tuple := range joined(tuples, 2, kinds[1], held[2], func(tuple []sample, s sample) bool { return tuple[partner].k == s.k }) {
				rows = append(rows, fmt.Sprintf(`{"n":%d}`, tuple[0].v*100+tuple[1].v*10+tuple[2].v))
			}
			return rows
		})
	})
}

func TestAnAggregateOfASelfJoinEqualsARecomputation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := rapid.SampledFrom(models).Draw(t, "window")
		r := start(t, define("insert into Out select coalesce(sum(x.v * y.v), 0) as n from A"+w.views+" x, A"+w.views+" y where x.k = y.k output last every 1 sec"))
		play(t, r, []model{w}, r.advance, func(held [][]sample) []string {
			n := 0
			for _, pair := range joined(slices.Collect(slices.Chunk(held[0], 1)), 1, "inner", held[0], func(x []sample, y sample) bool { return x[0].k == y.k }) {
				n += pair[0].v * pair[1].v
			}
			return []string{fmt.Sprintf(`{"n":%d}`, n)}
		})
	})
}
