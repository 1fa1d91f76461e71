package epl_test

import (
	"slices"
	"testing"
)

func TestASumOfDynamicIntegersIsExact(t *testing.T) {
	s := scenario{
		statements: []string{"insert into Out select sum(v) as total, sum(v) > 1 as big from A#length(2)"},
		in: []string{
			"1 A a 9007199254740993", `2 A a "2"`, "3 A a -0.5", "4 A a 2", "5 A a -9007199254740997",
			"6 A a 9223372036854775807", "7 A a 0", "8 A a 9223372036854775807", "9 A a 9223372036854775807",
		},
	}
	want := []string{
		"1 9007199254740993 true", "2 9007199254740995 true", "3 1.5 true", "4 1.5 true", "5 -9007199254740995 false",
		"6 9214364837600034810 true", "7 9223372036854775807 true", "8 9223372036854775807 true", "9 18446744073709552000 true",
	}
	for _, restarting := range []bool{false, true} {
		if got := s.play(t, nil, restarting); !slices.Equal(got, want) {
			t.Errorf("restarting is %v:\n got %q\nwant %q", restarting, got, want)
		}
	}
}

func TestADistinctValueMayLeaveASumInAnotherSpelling(t *testing.T) {
	scenario{
		statements: []string{"insert into Out select sum(distinct v) as total from A#length(3)"},
		in:         []string{"1 A a 5", "2 A a 5.0", "3 A a 0.5", "4 A a 1", "5 A a 1"},
		out:        []string{"1 5", "2 5", "3 5.5", "4 6.5", "5 1.5"},
	}.check(t, nil, true)
}
