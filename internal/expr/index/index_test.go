package index_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/internal/expr/index"
	"github.com/tocsin/tocsin/internal/expr/race"
)

// In each wording, event i matches rule i and no other.
var wordings = map[string]string{
	"equal":          `model == 'M#' AND severity >= 4`,
	"swapped":        `4 <= severity && 'M#' == model`,
	"shared first":   `kind == 'x' AND (severity > 1 AND (id == #))`,
	"De Morgan":      `NOT (kind != 'x' OR model != 'M#')`,
	"or":             `(kind == 'x' AND id == #) OR (kind == 'y' AND other == #)`,
	"in":             `kind in ['x', 'y'] AND model in ['M#', 'N#']`,
	"range":          `kind == 'x' AND id >= # AND id < # + 1`,
	"chained range":  `# <= id < # + 1`,
	"negated range":  `NOT (id < # OR id >= # + 1)`,
	"quoted range":   `id >= '#' AND id <= '#.5'`,
	"text range":     `host >= 'dev-#.' AND host < 'dev-#/'`,
	"threshold":      `id >= # AND model == 'M#'`,
	"prefix":         `starts_with(host, 'dev-#.')`,
	"suffix":         `ends_with(url, '/#')`,
	"piece":          `'-#.' in host`,
	"element":        `'t#' in tags`,
	"regexp":         `host =~ '^dev-#\.[a-z]+$'`,
	"regexp inside":  `host =~ '\w-#\.\w+'`,
	"regexp choice":  `host =~ '^(dev|prod)-#\.'`,
	"regexp no case": `host =~ '(?i)^DEV-#\.'`,
	"lower":          `lower(model) == 'm#'`,
	"quoted number":  `id == '#'`,
	"number as text": `text_id == #`,
	"long number":    `serial == 900719925474000000 + #`,
	"two fields":     `low == # % 100 AND high == floor(# / 100)`,
	"own field":      `flags.f# == 1`,
	"own flag":       `exists(flags.f#)`,
}

func eventFor(i int) []byte {
	return fmt.Appendf(nil, `{"kind":"x","severity":5,"id":%d,"text_id":"%[1]d","model":"M%[1]d","host":"dev-%[1]d.lan",`+
		`"url":"/a/%[1]d","tags":["a","t%[1]d"],"flags":{"f%[1]d":1},"serial":%d,"low":%d,"high":%d}`, i, 900719925474000000+i, i%100, i/100)
}

func compile(tb testing.TB, wording string, count int) []*expr.Node {
	trees := make([]*expr.Node, count)
	for i := range trees {
		program, err := dsl.CompileCondition(strings.ReplaceAll(wording, "#", strconv.Itoa(i)), nil)
		if err != nil {
			tb.Fatal(err)
		}
		trees[i] = program.Tree()
	}
	return trees
}

func countEvaluations(n *expr.Node, count *int) {
	eval := n.Eval
	n.Eval = func(e *event.Event) (event.Value, error) {
		*count++
		return eval(e)
	}
	for _, arg := range n.Args {
		countEvaluations(arg, count)
	}
}

// work returns the rules that an event matches and how many nodes were evaluated to find them.
func work(t *testing.T, wording string, data []byte) (rules []int, evaluations int) {
	trees := compile(t, wording, 1000)
	for _, tree := range trees {
		countEvaluations(tree, &evaluations)
	}
	x := index.New(trees)
	e, err := event.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	evaluations = 0
	x.Search(e, func(c index.Candidate) { rules = append(rules, c.Rule) })
	found := evaluations
	if allocs := testing.AllocsPerRun(200, func() { x.Search(e, func(index.Candidate) {}) }); allocs != 0 && !race.Enabled {
		t.Errorf("%v allocations, want none", allocs)
	}
	return rules, found
}

func TestWorkFollowsTheMatches(t *testing.T) {
	for name, wording := range wordings {
		t.Run(name, func(t *testing.T) {
			if rules, evaluations := work(t, wording, eventFor(617)); !slices.Equal(rules, []int{617}) || evaluations > 12 {
				t.Errorf("found %v with %d evaluations, want [617] with a few", rules, evaluations)
			}
		})
	}
}

func TestOneSharedClauseRulesManyOut(t *testing.T) {
	for _, wording := range []string{
		`id > # AND kind == 'y'`, `id > # AND kind != 'x'`, `id != # AND severity > 5`, `id != # AND id < severity`,
		`id != # AND kind not in ['x', 'z']`, `host =~ '^dev-\d+$' AND id != #`, `severity > # + 5`,
	} {
		if rules, evaluations := work(t, wording, eventFor(617)); len(rules) > 0 || evaluations > 12 {
			t.Errorf("%s: found %v with %d evaluations, want nothing with a few", wording, rules, evaluations)
		}
	}
}

func TestLongListsAreNotMultiplied(t *testing.T) {
	numbers := make([]string, 300)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i)
	}
	list := "[" + strings.Join(numbers, ",") + "]"
	trees := compile(t, "a in "+list+" AND b in "+list+" AND c in "+list, 5)
	if allocs := testing.AllocsPerRun(1, func() { index.New(trees) }); allocs > 50_000 {
		t.Errorf("%v allocations to index 4,500 values", allocs)
	}
}

func TestConcurrentSearches(t *testing.T) {
	x := index.New(compile(t, wordings["element"], 100))
	var searchers sync.WaitGroup
	for range 4 {
		searchers.Go(func() {
			for i := range 100 {
				e, _ := event.Parse(eventFor(i))
				var rules []int
				x.Search(e, func(c index.Candidate) { rules = append(rules, c.Rule) })
				if !slices.Equal(rules, []int{i}) {
					t.Errorf("event %d found %v", i, rules)
				}
			}
		})
	}
	searchers.Wait()
}

func TestRulesShareTheFrameOfAPattern(t *testing.T) {
	trees, own := compile(t, wordings["regexp"], 1000), 0
	eval := trees[617].Eval
	trees[617].Eval = func(e *event.Event) (event.Value, error) {
		own++
		return eval(e)
	}
	e, _ := event.Parse(eventFor(617))
	var found []index.Candidate
	index.New(trees).Search(e, func(c index.Candidate) { found = append(found, c) })
	if !slices.Equal(found, []index.Candidate{{Rule: 617, Proven: true}}) || own > 0 {
		t.Errorf("found %v and ran the rule's own expression %d times", found, own)
	}
}
