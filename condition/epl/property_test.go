package epl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// drawQuery combines clauses at random, over a source named a.
func drawQuery(t *rapid.T) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "clause") }
	window := func() string {
		return pick("#time(4)", "#length(2)", "#keepall", "#unique(k)", "#firstunique(k)#time(5)", "#time(6)#length(3)",
			"#time_batch(3)", "#length_batch(2)", "#time_length_batch(4, 2)", "#groupwin(k)#length(2)",
			"#groupwin(k)#time_batch(3)", "#unique(k)#time_batch(3)", "#ext_timed(coalesce(v, 0) * 1000, 2)")
	}
	from := pick("A"+window()+" a", "A(v > 1)"+window()+" a", "W a", "pattern [every a=A -> B(k = a.k) where timer:within(4)]#time(5)",
		"A"+window()+" a "+pick("inner", "left outer", "full outer")+" join "+pick("B"+window(), "W")+" b on a.k = b.k")
	columns := pick("a.k, a.v", "a.k, count(*), max(a.v)", "sum(a.v), median(a.v), count(distinct a.k)", "a.k, a.v, avg(a.v)",
		"first(a.v), last(a.v), min(a.v)", "distinct a.k", "a.k, (select sum(c.v) from B#time(4) c where c.k = a.k)")
	return strings.Join([]string{
		"insert into Out select", columns, "from", from, pick("", "where a.v != 2", "where a.v >= bar"), pick("", "group by a.k"),
		pick("", "", "having count(*) > 1"),
		pick("", "output "+pick("", "last", "first", "all", "snapshot")+pick(" every 3 sec", " every 2 events")),
		pick("", "", "order by a.k desc limit 2"),
	}, " ")
}

func drawInputs(t *rapid.T) (inputs []string) {
	second := 0
	for range rapid.IntRange(1, 25).Draw(t, "inputs") {
		second += rapid.IntRange(0, 3).Draw(t, "wait")
		inputs = append(inputs, fmt.Sprintf("%d %s %s %s", second,
			rapid.SampledFrom([]string{"A", "A", "B", "C"}).Draw(t, "stream"),
			rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "k"),
			rapid.SampledFrom([]string{"1", "2", "3", "4", "null"}).Draw(t, "v")))
	}
	return append(inputs, fmt.Sprint(second+10))
}

func TestNeitherRestartsNorDeclarationsChangeTheRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := scenario{in: drawInputs(t), statements: []string{
			"create variable int bar = 2",
			"on C set bar = v",
			"create window W#time(7)#unique(k) (k string, v int)",
			"insert into W select k, v from A",
			"on B as b merge W as w where w.k = b.k when matched and b.v > 2 then delete when matched then update set v = b.v",
			drawQuery(t),
		}}
		want := s.play(t, declaredStreams(), false)
		for name, got := range map[string][]string{"restarting": s.play(t, declaredStreams(), true), "dynamic": s.play(t, nil, false)} {
			if !slices.Equal(got, want) {
				t.Fatalf("%s, %s\nover %q\n got %q\nwant %q", name, s.statements[len(s.statements)-1], s.in, got, want)
			}
		}
	})
}
