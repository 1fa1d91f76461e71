package cep_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/cep/ceptest"
)

// sameWithoutIndexes fails unless the statements give the same rows when the condition,
// for which $ stands, is written so that no index can use it.
func sameWithoutIndexes(t *rapid.T, condition string, statements []string) {
	words := rapid.SliceOfN(rapid.StringMatching(`[AB][0-5]?`), 1, 25).Draw(t, "script")
	dynamic := rapid.Bool().Draw(t, "dynamic")
	play := func(condition string) string {
		cfg := ceptest.Config(strings.Split(strings.ReplaceAll(strings.Join(statements, ";"), "$", condition), ";")...)
		if dynamic {
			cfg.Streams = nil
		}
		return ceptest.Play(t, cfg, strings.Join(words, " "))
	}
	if got, want := play(condition), play("not (not ("+condition+"))"); got != want {
		t.Fatalf("%s in %q\n got: %s\nwant: %s", condition, statements, got, want)
	}
}

func TestGuardsChangeNoRow(t *testing.T) {
	tests := []string{"k = 2", "3 = k", "k = 2.0", "k in (1, 4)", "k in (1, 2.5)", "k not in (1)", "k > 2", "k <= 3", "2.5 < k", "n >= 7", "k != 1",
		"k between 4 and 2", "k in (1:3.5]", "k not between 1 and 2"}
	rapid.Check(t, func(t *rapid.T) {
		test := rapid.SampledFrom(tests)
		condition := fmt.Sprintf(rapid.SampledFrom([]string{"%[1]s", "%[1]s and %[2]s", "%[1]s or %[2]s", "(%[1]s or %[2]s) and %[3]s"}).Draw(t, "form"),
			test.Draw(t, "first"), test.Draw(t, "second"), test.Draw(t, "third"))
		sameWithoutIndexes(t, condition, rapid.SliceOfN(rapid.SampledFrom([]string{
			"select n from A($)",
			"select n from A(k < 2)",
			"select n from A(k between 1 and 4); select n from A(k >= 3, k < 4); select n from A(k > 4)",
			"select n from A(n > 3) where $",
			"select count(*) from A where $ output last every 2 events",
			"select count(*) from A#length(2) where $",
			"select prior(1, n) from A where $",
			"select a.n, b.n from pattern [every a=A($) -> b=A(k = 1)]",
			"select a.n, b.n from pattern [every a=A($) -> b=A(k = a.k)]",
			"select a.n from pattern [every a=B -> (timer:interval(3) and not A($))]",
		}), 1, 3).Draw(t, "statements"))
	})
}

func TestRangeIndexesChangeNoRow(t *testing.T) {
	tests := []string{
		"a.k < b.k", "a.k >= b.k", "b.k > a.k + 1", "a.k <= b.k * 0.5", "a.n > b.n - 4", "a.k > 1",
		"a.k between b.k and 3 + b.n % 2", "a.k in (b.k - 1:b.k + 2]", "a.k not between b.k and b.n", "a.k / a.k > b.k / b.k - 1",
	}
	rapid.Check(t, func(t *rapid.T) {
		condition := strings.Join(rapid.SliceOfN(rapid.SampledFrom(tests), 1, 3).Draw(t, "conditions"), " and ")
		sameWithoutIndexes(t, condition, []string{rapid.SampledFrom([]string{
			"select a.n, b.n from A#length(6) a, B#time(5) b where $",
			"select count(*), sum(a.n) from A#unique(k) a inner join B#length(3) b on $",
			"select irstream a.n, b.n from A#length(4) a full outer join B#length(3) b on $",
			"select n, exists (select * from A#length(6) a where $) from B b",
			"select n, (select n from A#length(6) a where $) from B b",
			"select n, (select first(a.n) from A#length(6) a where $) from B b",
			"create window W#keepall (n int, k int); on A a merge W where false when not matched then insert select cast(a.n, int) as n, cast(a.k, int) as k; on B b delete from W a where $; select count(*) from W",
			"select a.n, b.n from pattern [every a=A -> b=B($) where timer:within(8)]",
		}).Draw(t, "statement")})
	})
}

func TestARangeIndexStillReportsAValueThatFails(t *testing.T) {
	for _, text := range []string{
		"select a.n from A#keepall a, B b unidirectional where 6 % a.k > b.k",
		"select a.n from pattern [every a=A -> B(k < 6 % a.k)]",
	} {
		if got, want := ceptest.Play(t, ceptest.Config(text), "A0 A4 B1"), "3:2 3:error"; got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}
