package cep_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/cep"
	"github.com/tocsin/tocsin/internal/cep/eplparse"
)

// anyQuery puts clauses together at random. Some of what it makes is refused.
func anyQuery(t *rapid.T) string {
	pick := func(clause string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, clause) }
	views := func() string {
		return pick("views", "", "#time(3)", "#length(2)", "#keepall", "#unique(k)", "#firstunique(k)#time(4)", "#lastevent", "#firstevent",
			"#time_batch(2)", "#length_batch(2)", "#time_length_batch(3, 2)", "#time_batch(2, 'START_EAGER')", "#length_batch(2)#unique(v)",
			"#groupwin(k)#length(2)", "#groupwin(k)#time_batch(3)", "#ext_timed(v, 2 msec)")
	}
	from := pick("from", "A%s a", "A(v > bar)%s a", "A(k = 'a')%s a", "W a%.0s", "W(v > bar) a%.0s", "Later%s a")
	from = fmt.Sprintf(from, views()) + pick("join", "", "", "", ", B#time(4) b", " full outer join B#length(2) b on a.k = b.k",
		" inner join W b on a.k = b.k", " unidirectional left outer join B#unique(k) b on a.k = b.k")
	return strings.Join([]string{
		pick("into", "insert into Out", "insert into Out", "insert rstream into Out", "insert irstream into Out"),
		pick("select", "select", "select distinct"),
		pick("columns", "a.k", "*", "a.*", "a.k, sum(a.v)", "a.k, a.v, max(a.v), count(distinct a.v)", "count(*), last(a.k), stddev(a.v, a.v > bar)",
			"prev(1, a.v), prior(1, a.k)", "a.k, min(prior(1, a.v))", "a.k, (select max(s.v) from B"+views()+" s where s.k = a.k)"),
		"from " + from,
		pick("where", "", "where a.v > 1", "where a.v > bar", "where a.v in (select v from W)", "where exists (select * from B#time(3) s where s.v > a.v)"),
		pick("group", "", "group by a.k", "group by a.v % 2, a.k"),
		pick("having", "", "", "having count(*) > 1"),
		pick("output", "", "output after 2 events", "output "+pick("after", "", "after 3 sec ")+
			pick("kind", "", "all", "first", "last", "snapshot")+pick("every", " every 2 sec", " every 2 events")),
		pick("order", "", "order by a.k desc", "order by a.k limit 2 offset 1"),
	}, " ")
}

func TestAnyQueryGivesTheSameRowsAcrossRestores(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		definition := define(anyQuery(t), "create variable int bar = 1", "on C set bar = v",
			"create window W#time(5)#length(3) as A", "insert into W select * from A", "insert into Later select k, v from A#length_batch(2)",
			"on B b merge W w where w.k = b.k when matched and b.v = 1 then delete when matched then update set v = b.v when not matched then insert select *")
		if _, err := cep.Compile(definition, eplparse.Parse); err != nil {
			t.Skip(err)
		}
		steady, restored, now := start(t, definition), start(t, definition), int64(0)
		for range 25 {
			now += rapid.Int64Range(0, 2).Draw(t, "pause")
			stream := rapid.SampledFrom([]string{"A", "A", "B", "C"}).Draw(t, "stream")
			k, v := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "k"), rapid.IntRange(0, 4).Draw(t, "v")
			steady.send(now, stream, k, v)
			restored.send(now, stream, k, v)
			restored.restore()
		}
		steady.advance(now + 10)
		restored.reload(now+10, definition)
		restored.expect(steady.rows...)
	})
}
