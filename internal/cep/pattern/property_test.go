package pattern_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/cep/ceptest"
	"github.com/tocsin/tocsin/internal/service/servicetest"
)

// An author writes random patterns, with the conditions of filters in « and ».
type author struct {
	*rapid.T
	tags    []string // as they are read: "t1" or "t1[0]"
	everies int
}

func (a *author) pick(options ...string) string {
	return rapid.SampledFrom(options).Draw(a.T, "choice")
}

func (a *author) filter() string {
	condition := a.pick("«true»", "«k > 0»", "«k = 1»")
	for range 2 {
		condition += ", " + strings.ReplaceAll(
			a.pick("«true»", "«k = @.k»", "«@.k = k»", "«k + 1 = @.k * 1.0»", "«n % 2 = @.n % 2»", "«k >= @.k»"), "@", a.pick(a.tags...))
	}
	a.tags = append(a.tags, fmt.Sprint("t", len(a.tags)))
	return fmt.Sprintf("%s=%s(%s)", a.tags[len(a.tags)-1], a.pick("A", "B"), condition)
}

func (a *author) pattern(depth int, underEvery bool) string {
	if depth == 0 {
		return a.filter()
	}
	part := func() string { return "(" + a.pattern(depth-1, underEvery) + ")" }
	switch op := a.pick("->", "every", "->", "and", "or", "and not", "within", "interval", "repeat", "filter"); op {
	case "filter":
		return a.filter()
	case "within":
		return part() + " where timer:within(4)"
	case "interval":
		return "timer:interval(2) " + a.pick("->", "and", "or", "and not") + part()
	case "every":
		if a.everies++; underEvery || a.everies > 2 { // which would multiply the states at each event
			return part()
		}
		underEvery = true
		return "every " + part()
	case "repeat":
		before := len(a.tags)
		body := part()
		for i, tag := range a.tags[before:] {
			a.tags[before+i] = strings.TrimSuffix(tag, "[0]") + "[0]"
		}
		return a.pick("[2] ", "[1:3] ", "") + body + " until " + part()
	default:
		return part() + " " + op + " " + part()
	}
}

func TestIndexedFiltersMatchAsUnindexedOnesDo(t *testing.T) {
	servicetest.Check(t, func(t *rapid.T) {
		a := &author{T: t, tags: []string{"t0"}}
		pattern := "every t0=A -> (" + a.pattern(3, false) + ")"
		text := query(strings.Join(a.tags, ".n, ")+".n", pattern)
		words := rapid.SampledFrom(strings.Fields("A0 A1 A2 B0 B1 B2 A B -"))
		script := strings.Join(rapid.SliceOfN(words, 12, 24).Draw(t, "script"), " ")

		indexed := strings.NewReplacer("«", "", "»", "").Replace(text)
		// No index sees through "or", and a condition that reads a tag is tested state by state.
		scanned := strings.NewReplacer("«", "(", "»", " or t0.n < 0)").Replace(text)
		got := ceptest.Play(t, ceptest.Config(indexed), script)
		if want, _ := ceptest.Run(t, ceptest.Config(scanned), script, false); got != want {
			t.Fatalf("%s over %s\n got %s\nwant %s", indexed, script, got, want)
		}
	})
}
