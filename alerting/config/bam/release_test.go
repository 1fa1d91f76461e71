package bam

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatSiddhi2ReadOtherwiseIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"from S[a > 1 and b > 1 or c > 1]":                          `"or" before the "and"`,
		"from S[a > 1 or b > 1 AND c > 1 OR d > 1]":                 `"or" before the "and"`,
		"from S[not a > 1 and b > 1]":                               `"and" before the "not"`,
		"from S select a - b * 2 - c as d":                          `"-" before the "-"`,
		"from S select a / (b + 1) / c as d":                        `"/" before the "/"`,
		"from S select a * b % c as d":                              `"%" before the "*"`,
		"from A join B#window.length(1) on A.k == B.k":              "has no window",
		"from A#window.length(1) join B on A.window == B.window":    "has no window",
		"from S[not (a + 1) > 2 and b > 1]":                         `"and" before the "not"`,
		"from A[window > 1] join B#window.length(1)":                "has no window",
		"from S select a - 1.5e-3 as b":                             "<nil>",
		"from S[(a > 1 and b > 1) or c > 1]":                        "<nil>",
		"from S[a > 1 or b > 1 and c > 1]":                          "<nil>",
		"from S[not (a > 1) and b == 'x and y or z']":               "<nil>",
		"from S[a > 1 and b > 1] select a having a > 1 or a < 0":    "<nil>",
		"from S[a - 1 > b - 1] select a - b + c - d as e, a - -1":   "<nil>",
		"from S select a / b + c / d as e, a / b * c / d as f":      "<nil>",
		"from S select a - b as c insert into T for expired-events": "<nil>",
		"from A unidirectional join B#window.time(1 min)":           "<nil>",
	} {
		if got := fmt.Sprint(checkMeaning(splitQueries(text)[0])); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
