package condition_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
)

// FuzzIndex makes a rule of each line that compiles.
func FuzzIndex(f *testing.F) {
	conditions := rapid.Custom(func(t *rapid.T) string { return drawCondition(t, 1) })
	for seed := range 20 {
		f.Add(strings.Join(rapid.SliceOfN(conditions, 4, 12).Example(seed), "\n"), rapid.Custom(drawEvent).Example(seed))
	}
	f.Add("x =~ '^a.b1$'\nx =~ '^a.b2$'\nx contains 'b1'\nx =~ '(?i)B1'\n1 < y <= 2\ny > 1.5\ny in [2, '3']", `{"x":"a-b1","y":2}`)
	f.Fuzz(func(t *testing.T, lines, data string) {
		var rules []condition.Matcher
		for src := range strings.SplitSeq(lines, "\n") {
			if c, err := condition.Compile(src, fickle); err == nil {
				rules = append(rules, c)
			}
		}
		// Copies make it worth the index's while to build its tables.
		rules = slices.Repeat(rules, 4)
		index := condition.NewIndex(rules)
		for _, data := range []string{data, `{}`, `{"x":1,"y":"a"}`, `{"x":"1","y":[1,"a"]}`, `{"x":true,"y":null}`} {
			if e, err := event.Parse([]byte(data)); err == nil {
				agreeOn(t, index, rules, e)
			}
		}
	})
}
