package recognize_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/internal/cep/ceptest"
	"github.com/tocsin/tocsin/internal/service/servicetest"
)

func config(view, clause string) epl.Config {
	return ceptest.Config(fmt.Sprintf("select * from A%s match_recognize (%s)", view, clause))
}

func TestMatches(t *testing.T) {
	const ends = "measures first(n) as f, last(n) as l "
	const xy = " define X as X.k = 1, Y as Y.k = 2"
	for _, c := range []struct{ name, view, clause, script, want string }{
		{"no overlap", "", ends + "pattern (X X)", "A A A A", "2:1,2 4:3,4"},
		{"to the next row", "", ends + "after match skip to next row pattern (X X)", "A A A", "2:1,2 3:2,3"},
		{"to the current row", "", ends + "after match skip to current row pattern (X Y+)" + xy, "A1 A2 A2", "2:1,2 3:1,3"},
		{"all matches", "", ends + "all matches pattern (X+ Y)" + xy, "A1 A1 A2", "3:1,3 3:2,3"},
		{"greedy", "", "measures count(X.n) as x, count(Z.n) as z pattern (X* Z* Y) define Y as k = 2", "A A A2", "3:2,0"},
		{"reluctant", "", "measures count(X.n) as x, count(Z.n) as z pattern (X*? Z* Y) define Y as k = 2", "A A A2", "3:0,2"},
		{"a choice", "", "measures X.n as x, Y.n as y pattern ((X | Y) Z)" + xy, "A2 A A1 A", "2:null,1 4:3,null"},
		{"counted", "", ends + "pattern (X{2,3} Y)" + xy, "A1 A2 A1 A1 A1 A1 A2", "7:4,7"},
		{"indexes", "", "measures X[0].n as a, X[1].n as b, X[2].n as c, sum(Y.n) as s pattern ((X Y)+ Z)" + xy + ", Z as k = 3", "A1 A2 A1 A2 A3", "5:1,3,null,6"},
		{"an earlier variable", "", ends + "pattern (X Z* Y) define Y as Y.k > X.k + 1", "A5 A1 A2 A3", "4:2,4"},
		{"prev", "", ends + "pattern (X X) define X as X.k > prev(X.k, 2)", "A1 A5 A2 A6", "4:3,4"},
		{"partitions", "", "partition by k " + ends + "pattern (X X)", "A1 A2 A A2 A1 A", "4:2,4 5:1,5 6:3,6"},
		{"rows leave the window", "#time(3)", ends + "pattern (X+ Y)" + xy, "A1 A1 A1 A1 A2", "5:3,5"},
		{"an interval", "", ends + "pattern (X Y*) interval 3 sec" + xy, "A1 A2 A2 A2 A1 - - -", "4:1,3 8:5,5"},
		{"a match after its interval", "", ends + "pattern (X Y) interval 1 sec" + xy, "A1 - A2", "3:1,3"},
		{"a whole row", "", "measures X as x pattern (X)", "A7", `1:{"n":1,"k":7}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := ceptest.Play(t, config(c.view, c.clause), c.script); got != c.want {
				t.Errorf("%s over %s\n got %s\nwant %s", c.clause, c.script, got, c.want)
			}
		})
	}
}

func TestMistakes(t *testing.T) {
	for clause, want := range map[string]string{
		"measures Hto.n as n pattern (Hot)":                       `the pattern has no variable "Hto"; did you mean "Hot"?`,
		"measures n as n pattern (X) define Y as true":            `the pattern has no variable "Y"`,
		"measures n as n pattern (X) define X as true, X as true": "X is already defined",
		"measures n as n, k as n pattern (X)":                     `there is already a measure "n"`,
		"measures sum(X.n + Y.n) as n pattern (X Y)":              "sum reads the rows of one pattern variable, with no index",
		"measures prev(X.n) as n pattern (X)":                     "prev can be used only in define, on the variable that is being defined",
		"measures n as n pattern ((X{1000}){1000})":               "with its repeats written out, this pattern has more than 1000 parts",
		"measures n as n pattern (X) interval 0 sec":              "the interval must be a constant, and at least a millisecond",
	} {
		if _, err := epl.New(config("", clause)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", clause, err, want)
		}
	}
}

func TestStateIsCounted(t *testing.T) {
	for _, c := range []struct {
		view, clause string
		grows        bool
	}{
		{"", "measures n as n pattern (X Y) define Y as false", false},
		{"", "partition by n measures n as n pattern (X) define X as false", false},
		{"#time(5)", "partition by n measures n as n pattern (X+ Y) define Y as false", false},
		{"", "measures n as n pattern (X+ Y) define Y as false", true},
	} {
		cfg := config(c.view, c.clause)
		cfg.StateBytes = 16 << 10
		if _, err := ceptest.Run(t, cfg, strings.Repeat("A ", 1000), false); (err != nil) != c.grows {
			t.Errorf("%s: got %.200v; want the limit to be reached: %t", c.clause, err, c.grows)
		}
	}
}

func TestSharedAttemptsMatchAsSeparateOnesDo(t *testing.T) {
	servicetest.Check(t, func(t *rapid.T) {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "choice") }
		var pattern string
		for _, term := range []string{pick("X", "(X | Y)", "(X Y?)"), pick("Y", "(Y X)"), "Z", "X", "Y"} {
			pattern += term + pick("", "", "+", "*", "?", "+?", "*?", "{2}") + " "
		}
		clause := fmt.Sprintf("%s measures first(n) as f, count(X.n) as x, sum(Y.n) as y after match skip %s pattern (%s) %s "+
			"define X as k < 2, Y as k > 0, Z as k = 2",
			pick("", "partition by n % 2"), pick("past last row", "past last row", "to next row"), pattern, pick("", "", "interval 3 sec"))
		view := pick("", "#time(6)", "#length(4)", "#unique(n % 7)")
		script := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"A0", "A1", "A1", "A2", "-"}), 8, 20).Draw(t, "script"), " ")

		got := ceptest.Play(t, config(view, clause), script)
		// A definition that reads the match so far keeps attempts apart.
		if want := ceptest.Play(t, config(view, clause+" and count(*) > 0"), script); got != want {
			t.Fatalf("%s %s over %s\n got %s\nwant %s", view, clause, script, got, want)
		}
	})
}
