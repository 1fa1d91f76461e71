package pattern_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/internal/cep/ceptest"
)

func query(columns, pattern string) string {
	return fmt.Sprintf("select %s from pattern [%s]", columns, pattern)
}

func TestOperators(t *testing.T) {
	for _, c := range []struct{ name, columns, pattern, script, want string }{
		{"an event does not follow itself", "a.n, b.n", "every a=A -> b=A", "A A A", "2:1,2 3:2,3"},
		{"the oldest matches first", "a.n", "every a=A -> B(k = a.k)", "A1 A2 A1 B1 B1 B2", "4:1 4:3 6:2"},
		{"null equals nothing", "a.n", "every a=A -> B(k = a.k)", "A B A1 B", ""},
		{"an equality of two types", "a.n", "every a=A -> B(a.k / 2 = k)", "A3 A4 B1 B2", "4:2"},
		{"a filter names its own tag", "b.n", "a=A -> b=B(b.k > a.k, B.n > 2)", "A1 B2 B1 B2", "4:4"},
		{"nested sequences", "a.n, b.n, c.n", "every a=A -> (every b=B(k = a.k) -> c=C(k = b.k))", "A1 B1 B1 C1 B1 C1", "4:1,2,4 4:1,3,4 6:1,5,6"},
		{"every restarts at each match", "b.n", "every (A -> every b=B)", "A B A B", "2:2 4:4 4:4"},
		{"and combines all", "a.n, b.n", "every a=A and every b=B", "A A B B A", "3:1,3 3:2,3 4:1,4 4:2,4 5:5,3 5:5,4"},
		{"and of three", "a.n, b.n, c.n", "every a=A and every b=B and c=C", "A B A B C", "5:1,2,5 5:3,2,5 5:1,4,5 5:3,4,5"},
		{"and ended among its combinations", "a.n", "(every a=A and B) while (a.n < 2)", "A A A B A", "4:1"},
		{"one event on both sides of and", "a.n, b.n", "every (a=A and b=A(k = 1))", "A1 A2 A1", "1:1,1 3:2,3"},
		{"or ends with its first", "a.n, b.n", "a=A or every b=B", "B B A B", "1:null,1 2:null,2 3:3,null"},
		{"or outlives a failure", "b.n", "(A where timer:within(1)) or b=B", "- A B", "3:3"},
		{"one tag in two branches", "a.n", "every (a=A(k = 1) or a=A(k = 2))", "A1 A3 A2", "1:1 3:3"},
		{"not wins a tie", "a.n", "every (a=A and not A(k = 2))", "A1 A2 A3", "1:1 3:3"},
		{"not is true at once", "a.n", "every a=A -> not B", "A B A", "1:1 3:3"},
		{"not of a sequence", "a.n", "every a=A -> (timer:interval(3) and not (B -> C))", "A C B - A B C - -", "4:1"},
		{"an interval from a tag", "a.n", "every a=A -> timer:interval(a.k sec)", "A3 A1 A0 -", "3:2 3:3 4:1"},
		{"a bad interval ends its own branch", "a.n", "every (a=A -> timer:interval(a.k))", "A A-1 A1 -", "1:error 2:error 4:3"},
		{"a bad interval does not spin", "a.n", "every a=A -> every timer:interval(a.k)", "A0 A2 - - - -", "1:error 4:2 6:2"},
		{"within around every", "a.n", "(every a=A) where timer:within(3)", "A A A A", "1:1 2:2"},
		{"withinmax", "a.n", "(every a=A) where timer:withinmax(10, 2)", "A A A", "1:1 2:2"},
		{"while", "a.n", "(every a=A) while (a.k < 3)", "A1 A A2 A3 A1", "1:1 3:3"},
		{"distinct for ever", "a.n", "every-distinct(a.k) a=A", "A1 A1 A A2 A", "1:1 3:3 4:4"},
		{"distinct for a while", "a.n", "every-distinct(a.k, 2 sec) (a=A -> timer:interval(0.5))", "A1 A1 A1 -", "1.5:1 3.5:3"},
		{"distinct forgets at a failure", "a.n", "every-distinct(a.k) (a=A and not B)", "A1 A1 B A1", "1:1 4:4"},
		{"until", "a[0].n, a[1].n, b.n", "every (a=A until b=B)", "B A B A A A B", "1:null,null,1 3:2,null,3 7:4,5,7"},
		{"until wins a tie", "a[1].n", "a=A until A(k = 2)", "A1 A2", "2:null"},
		{"a range of repeats", "a[1].n, a[2].n", "every ([2:2 + 0] a=A until B)", "A B A A", "4:4,null"},
		{"too few and too many", "a[1].n, a[2].n", "every ([1:2] a=A until B)", "B A A A B", "5:3,null"},
		{"until a timer", "a[0].n", "every ([2:] a=A until timer:interval(3))", "A - - A A - -", "6:4"},
		{"a count from a tag", "b[1].n", "every a=A -> [a.k] b=B", "A2 B B B", "3:3"},
		{"repeats of a choice", "a[0].n, a[1].n, b[0].n", "[3] (a=A or b=B)", "A B A", "3:1,3,2"},
		{"repeats of a sequence", "b[1].n", "[2] (a=A -> b=B(k = a.k))", "A1 B1 A2 B1 B2", "5:5"},
		{"a repeat in a repeat", "a[1].n, a[2].n", "[2] (a=A until B)", "A B A A B", "5:3,4"},
		{"a filter on a repeated tag", "b.n", "[2] a=A -> b=B(k = a[1].k)", "A1 A2 B1 B2", "4:4"},
		{"whole tags", "*", "[2] ([1] a=A) -> b=B", "A1 A2 B3", `3:[{"n":1,"k":1},{"n":2,"k":2}],{"n":3,"k":3}`},
		{"timer:at", "1", "every timer:at(*, *, *, *, *, [2, */5])", "- - - - - -", "2:1 5:1"},
		{"a subquery in a filter", "a.n", "every a=A -> B(k = (select k from C#lastevent))", "A C2 B1 B2", "4:1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := ceptest.Play(t, ceptest.Config(query(c.columns, c.pattern)), c.script); got != c.want {
				t.Errorf("%s over %s\n got %s\nwant %s", c.pattern, c.script, got, c.want)
			}
		})
	}
}

func TestVariablesAreReadWhenTheEventComes(t *testing.T) {
	cfg := ceptest.Config("create variable int v = 0", "on C set v = k", query("a.n", "every a=A -> B(k = a.k + v, n - v = a.n)"))
	if got := ceptest.Play(t, cfg, "A1 C2 B3"); got != "3:1" {
		t.Errorf("got %s", got)
	}
}

func TestUndeclaredStreams(t *testing.T) {
	cfg := ceptest.Config(query("a.n, b.n", "every a=A -> b=B(k.id = a.k.id, Math.abs(n) > a.n)"))
	cfg.Streams = nil
	if got := ceptest.Play(t, cfg, `A{"id":5} A{"id":"x"} B{"id":"x"} B{"id":"5"}`); got != "3:2,3 4:1,4" {
		t.Errorf("got %s", got)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range [][3]string{
		{"1", "a=A -> timer:interval(n)", `the pattern has no tag "n"; did you mean "a.n"?`},
		{"1", "cold=A -> B(k = cols.k)", `the pattern has no tag "cols"; did you mean "cold"?`},
		{"a.n", "[2] a=A", `the tag "a" is repeated; pick one of its events, as in a[0]`},
		{"a[0].n", "a=A", `the tag "a" is one event here, so it takes no index`},
		{"a[1001].n", "[2] a=A", "the limit of a tag's index is 1000"},
		{"1", "a=A or a=B", `the tag "a" is already an event of A`},
		{"1", "a=A -> [2] a=A", `the tag "a" is used both inside a repeat and outside it`},
		{"1", "every (not A)", "this is true before anything has happened, so every cannot wait for it"},
		{"1", "A until (not B or C)", "this is true before anything has happened, so until cannot wait for it"},
		{"1", "every timer:interval(0)", "timer:interval, in milliseconds, is 0; it must be at least 1"},
		{"1", "[0] A", "the number of repeats is 0; it must be at least 1"},
		{"1", "[1:2] A", `a range of repeats needs "until" to end it`},
		{"1", "[3:2] A until B", "a pattern cannot repeat at least 3 times and at most 2"},
		{"1", "timer:at(60, *, *, *, *)", "minutes go from 0 up to 59"},
		{"1", "timer:at(0, last, *, *, *)", `"last" is for days, not hours`},
		{"1", "timer:at(0, 0, 30, 2, *)", "this timer:at names a day that never comes"},
		{"1", "timer:at(0, 0, *, *, *, 'Mars')", `there is no time zone "Mars"`},
	} {
		if _, err := epl.New(ceptest.Config(query(c[0], c[1]))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s\n got %v\nwant %s", c[1], err, c[2])
		}
	}
}

func TestStateIsCounted(t *testing.T) {
	var script strings.Builder
	for k := range 1000 {
		fmt.Fprintf(&script, "A%d B%d C%d ", k, k, k)
	}
	for pattern, grows := range map[string]bool{
		"every a=A -> B(k = a.k)":                                     false,
		"every a=A -> (D(k = a.k) and every B) where timer:within(5)": false,
		"every ([2] a=A and not D) -> B(k = a[1].k)":                  false,
		"every-distinct(a.k, 10 sec) a=A":                             false,
		"every a=A -> D(k = a.k)":                                     true,
		"every-distinct(a.k) a=A":                                     true,
		"every a=A and D":                                             true,
		"a=A until D(k = a[0].k)":                                     true,
	} {
		cfg := ceptest.Config(query("1", pattern))
		cfg.StateBytes = 16 << 10
		if _, err := ceptest.Run(t, cfg, script.String(), false); (err != nil) != grows {
			t.Errorf("%s: got %.200v; want the limit to be reached: %t", pattern, err, grows)
		}
	}
}
