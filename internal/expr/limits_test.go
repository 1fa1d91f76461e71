package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/template/bloblang"
)

func TestEachLimitIsItselfAllowed(t *testing.T) {
	chain := func(link string) func(int) string {
		return func(n int) string { return "one" + strings.Repeat(link, n) }
	}
	nest := func(opening, closing string) func(int) string {
		return func(n int) string { return strings.Repeat(opening, n) + "one" + strings.Repeat(closing, n) }
	}
	mapping := func(layout string) language {
		return func(src string) (string, error) { return render(bloblang.Mapping(fmt.Sprintf(layout, src))) }
	}
	interpolation := func(src string) (string, error) { return render(bloblang.Interpolation("${! " + src + " }")) }
	for name, c := range map[string]struct {
		run   language
		text  func(int) string
		limit int
		want  string
	}{
		"condition operators": {inCondition, chain(" + one"), 256, "257"},
		"condition brackets":  {inCondition, nest("(", ")"), 100, "1"},
		"Bloblang methods":    {inBloblang, chain(".string()"), 256, `"1"`},
		"Bloblang operators":  {inBloblang, chain(" + one"), 256, "257"},
		"Bloblang alone":      {mapping("%s"), chain(".abs()"), 256, "1"},
		"Bloblang enclosed":   {mapping("if true { let v = {\"a\": [match { _ => %s }]} }\nroot = $v"), chain(".abs()"), 256, `{"a":[1]}`},
		"Bloblang in text":    {interpolation, chain(".abs()"), 256, "1"},
		"Bloblang brackets":   {inBloblang, nest("(", ")"), 100, "1"},
		"EPL brackets":        {inEPL, nest("(", ")"), 100, "1"},
		"EPL operators":       {inEPL, chain(" + one"), 1000, "1001"},
		"Siddhi brackets":     {inSiddhi, nest("(", ")"), 100, "1"},
		"Siddhi operators":    {inSiddhi, chain(" + one"), 1000, "1001"},
	} {
		if got, err := c.run(c.text(c.limit)); err != nil || got != c.want {
			t.Errorf("%s, at the limit: got %s and %.200v, want %s", name, got, err, c.want)
		}
		if _, err := c.run(c.text(c.limit + 1)); !strings.Contains(fmt.Sprint(err), fmt.Sprint("more than ", c.limit)) {
			t.Errorf("%s, past the limit: got %.200v", name, err)
		}
	}
}
