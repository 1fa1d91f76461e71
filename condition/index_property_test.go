package condition_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
)

// The pools are small and full of near misses, so that rules share atoms and events hit their edges.
var (
	scalars = strings.Fields(`0 1 2 1.0 1.5 -1 10 1e1 9007199254740992 9007199254740993 1.00000000000000000001 1e999
		"1" "1.0" "01" "2" "10" "9007199254740993" "" "a" "A" "ab" "aB" "abc" "b" "ba" "K" "true" "False" true false null`)
	patterns = strings.Fields(`^a ^ab$ b$ ^(a|b)c? (?i)^ab (?i)k ^a|^b a|1 ^a.*c$ [ab]b ^$ ^(ab)+ (^a|c) ^1\.?0 ^(a.|ba) a^b (?m)^b ^a*b ^.(b|a.) ^ab.* ^(ab|ba|1) ^[ab]c*`)
	fickle   = condition.Functions{"fickle": condition.Unary(func(n int) (bool, error) {
		if n == 2 {
			panic("two")
		}
		if n == 1 {
			return false, errors.New("one")
		}
		return n > 0, nil
	})}
)

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func drawList(t *rapid.T) string {
	return "[" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(scalars), 0, 3).Draw(t, "list"), ",") + "]"
}

func drawClause(t *rapid.T) string {
	rare := fmt.Sprintf("n.f%d", rapid.Uint64().Draw(t, "field")*2654435761%40)
	x := oneOf(t, "x", "x", "x", "y", rare, rare, "lower(x)", "(y + 1)", "len("+rare+")")
	v, op := oneOf(t, scalars...), oneOf(t, "==", "==", "!=", "<", "<=", ">", ">=")
	return oneOf(t,
		x+" "+op+" "+v, v+" "+op+" "+x, x+oneOf(t, " > ", " >= ")+v+" AND "+x+oneOf(t, " < ", " <= ")+oneOf(t, scalars...),
		x+" in "+drawList(t), v+" in "+oneOf(t, "x", rare), x+" == "+drawList(t), x+" =~ `"+oneOf(t, patterns...)+"`",
		oneOf(t, "starts_with", "ends_with", "contains_any", "contains_all")+"("+x+", "+oneOf(t, v, drawList(t))+")",
		"exists("+rare+")", rare, "x "+op+" y", "fickle(x)", "x =~ y", "(x "+op+" "+v+") == false", "true", "false")
}

func drawCondition(t *rapid.T, depth int) string {
	if depth == 0 {
		return drawClause(t)
	}
	switch op := oneOf(t, "", "AND", "AND", "OR", "NOT"); op {
	case "":
		return drawClause(t)
	case "NOT":
		return "NOT (" + drawCondition(t, depth-1) + ")"
	default:
		return "(" + drawCondition(t, depth-1) + ") " + op + " (" + drawCondition(t, depth-1) + ")"
	}
}

func drawEvent(t *rapid.T) string {
	value := func() string {
		return oneOf(t, oneOf(t, scalars...), oneOf(t, scalars...), drawList(t), `{"a":1,"1":2}`, `"("`, `"a\nb"`, `"\u212a"`)
	}
	members := []string{`"z":0`}
	for _, key := range []string{"x", "y"} {
		if oneOf(t, "has", "has", "has", "lacks") == "has" {
			members = append(members, fmt.Sprintf("%q:%s", key, value()))
		}
	}
	var nested []string
	for _, f := range rapid.SliceOfN(rapid.IntRange(0, 39), 0, 6).Draw(t, "fields") {
		if f%2 == 0 {
			members = append(members, fmt.Sprintf(`"n.f%d":%s`, f, value()))
		} else {
			nested = append(nested, fmt.Sprintf(`"\u0066%d":%s`, f, value()))
		}
	}
	return `{"n":{` + strings.Join(nested, ",") + "}," + strings.Join(members, ",") + "}"
}

func TestIndexAgreesWithEvaluatingEveryRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rules []condition.Matcher
		for range rapid.SampledFrom([]int{2, 6, 40, 200}).Draw(t, "rules") {
			src := drawCondition(t, 3)
			c, err := condition.Compile(src, fickle)
			if err != nil {
				t.Fatal(err)
			}
			rules = append(rules, c)
		}
		index := condition.NewIndex(rules)
		for range 40 {
			agreeOn(t, index, rules, parse(drawEvent(t)))
		}
	})
}

func agreeOn(t rapid.TB, index *condition.Index, rules []condition.Matcher, e *event.Event) {
	got := index.Match(nil, e)
	for rule, m := range rules {
		matched, err := m.Match(e)
		hit := len(got) > 0 && got[0].Rule == rule
		if hit != (matched || err != nil) || hit && fmt.Sprint(got[0].Err) != fmt.Sprint(err) {
			t.Fatalf("%s\non %s\ngives %v, %v, but the index says %v", m, e.Data(), matched, err, hit)
		}
		if hit {
			got = got[1:]
		}
	}
	if len(got) > 0 {
		t.Fatalf("hits repeated or out of order: %v", got)
	}
}

// agreeOnFamily fills in each # of one wording to make many rules, as a program that writes rules would.
func agreeOnFamily(t *rapid.T, wording string, constant, value *rapid.Generator[string]) {
	rules := make([]condition.Matcher, rapid.SampledFrom([]int{1, 30, 30, 300}).Draw(t, "rules"))
	for i := range rules {
		src := wording
		for strings.Contains(src, "#") {
			src = strings.Replace(src, "#", constant.Draw(t, "constant"), 1)
		}
		rules[i] = condition.MustCompile(src)
	}
	index := condition.NewIndex(rules)
	for range 30 {
		agreeOn(t, index, rules, parse(`{"x":`+value.Draw(t, "x")+`,"y":`+value.Draw(t, "y")+`}`))
	}
}

func joined(least, most int, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), least, most), func(s []string) string { return strings.Join(s, "") })
}

func quoted(text *rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Map(text, func(s string) string { return `"` + s + `"` })
}

func TestIndexAgreesOnPatternsThatDifferInALiteral(t *testing.T) {
	sides := append(strings.Fields(`^ $ \b \B (?m:^) (?m:$) . .* \w+ [^a] (a|k1) k? \s* ^\w* \w*$ (?i:k) (?-i:[a-k]) (b|^) a{2}`), "", "")
	text := quoted(joined(0, 7, "a", "a", "k", "k", "K", "\u212a", "é", "É", "1", " ", `\n`, "\xff", "\xc3"))
	rapid.Check(t, func(t *rapid.T) {
		pattern := oneOf(t, "", "(?i)") + oneOf(t, sides...) + "#" + oneOf(t, sides...)
		agreeOnFamily(t, "x =~ `"+pattern+"`", joined(1, 3, "a", "k", "é"), rapid.OneOf(text, text, text, rapid.SampledFrom(scalars)))
	})
}

func TestIndexAgreesOnManyTexts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := []string{"a", "b", "é", "abababab"} // some are too long for a table's row
		wording := oneOf(t, `x == #`, `# in x`, `starts_with(x, #)`, `ends_with(x, #)`, `x >= # AND x < #`, `x in [#, #] AND y != #`, `x > # AND # in y`)
		agreeOnFamily(t, wording, quoted(joined(rapid.IntRange(0, 4).Draw(t, "shortest"), 5, parts...)), quoted(joined(0, 7, parts...)))
	})
}

func TestIndexAgreesOnManyRanges(t *testing.T) {
	number := rapid.Map(rapid.IntRange(-40, 200), func(n int) string { return fmt.Sprint(float64(n) / 2) })
	rapid.Check(t, func(t *rapid.T) {
		wording := oneOf(t, `x > #`, `x <= #`, `# <= x < #`, `# < x <= # AND y != #`, `NOT (# < x < #)`, `x == # OR y < #`)
		agreeOnFamily(t, wording, number, rapid.OneOf(number, quoted(number)))
	})
}

func TestIndexReportsFailuresOfHostCode(t *testing.T) {
	refused := errors.New("refused")
	index := condition.NewIndex([]condition.Matcher{
		nil,
		condition.Func(func(*event.Event) (bool, error) { return false, nil }),
		condition.Func(func(*event.Event) (bool, error) { return false, refused }),
		condition.Func(func(*event.Event) (bool, error) { panic("oops") }),
		condition.MustCompile(`fickle(x)`, fickle),
		condition.MustCompile(`fickle(x) AND x == 3`, fickle),
		condition.MustCompile(`fickle(x) OR x == 2`, fickle),
		(*condition.Condition)(nil),
	})
	hits := index.Match([]condition.Hit{{Rule: 99}}, parse(`{"x": 2}`))
	var got []string
	for _, hit := range hits {
		got = append(got, fmt.Sprint(hit.Rule, " ", hit.Err))
	}
	want := []string{"99 <nil>", "0 <nil>", "2 refused", "3 matcher panicked: oops", "4 function fickle panicked: two", "6 <nil>", "7 <nil>"}
	if !slices.Equal(got, want) || !errors.Is(hits[2].Err, refused) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
