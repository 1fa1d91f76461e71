package condition_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr/race"
)

const sample = `{"s":"Hello","n":4,"f":1.5,"q":"10","ok":true,"text_ok":"True","nothing":null,"big":9007199254740993,
	"tags":["a","b\n",3],"o":{"x.y":1,"k":2},"p":{"k":2.0,"x.y":1},"items":[{"id":1},{"id":2}],"größe":2,"my key":1,
	"@timestamp":"2030-01-31T09:00:00Z","ms":1896080400000,"re":"^H"}`

// Each of these holds for sample, and its negation does not.
var truths = []string{
	`s == 'Hello' and s == "Hello" AnD s != 'hello' && s <> 'x'`, `n == 1 or n == 2 || n == 4`, `true OR false AND false`,
	`NOT n == 5 AND !(n == 6)`, `not gone`, `n == 4.0 AND q == 10 AND q > 9 AND q < '9'`, `1 < n <= 4`,
	`gone != 0 AND gone != '' AND gone != false AND gone == None`, `NOT (gone < 1 OR gone >= 1 OR gone <= null)`,
	`gone is null AND nothing IS NULL AND s is not None AND ok is True`, `exists(nothing) AND NOT has(gone)`,
	`'1.10' != '1.1' AND n != true AND 1 != true AND text_ok == true AND text_ok`,
	`big != 9007199254740992 AND big > 9007199254740992.5 AND big - 1 == 9007199254740992`, `f < 1.50000000000000000001`,
	`-9007199254740993.5 < -big`, `9223372036854775807 + n > 0`, `n * 2 + 1 == 9 AND n - 1 - 1 == 2 AND 6 / n == f AND -n % 3 == 2`,
	`n / 0 is null AND s * 2 is null`, `q + q == 20 AND q + '1' == '101' AND s + s == 'HelloHello'`, `gone ?? 7 == 7`,
	`n in [1, 4] AND q in (10, 11) AND s not in ['a'] AND 'ell' not in ('Hello') AND n in [f, n]`,
	`'a' in tags AND 'b\n' in tags AND 'k' in o AND 'ell' in s AND tags contains 3 AND contains(s, 'H')`,
	`s =~ '^H\w+\b' AND s !~ r'\d' AND s matches re AND matches(n, '^4$')`, `o == p AND tags == ['a', 'b\n', 3] AND o != tags`,
	`tags[0] == 'a' AND tags[-1] == 3 AND tags[9] is null AND tags['x'] is null AND tags[n - 2] == 3`,
	`o["x.y"] == 1 AND o.x.y == 1 AND größe == 2 AND .["my key"] == 1 AND items[-1].id == 2`,
	`lower(s) == 'hello' AND s.upper().startswith('HE') AND endsWith(s, ['x', 'lo']) AND trim(' ' + s) == s`,
	`len(s) == 5 AND len(tags) == 3 AND substring(s, 1, -1) == 'ell' AND replace(s, 'l', '') == 'Heo'`,
	`join(split(s, 'e'), '-') == 'H-llo' AND sum(pluck(items, 'id')) == 3 AND keys(o) == ['x.y', 'k']`,
	`contains_any(tags, ['z', 'a']) AND NOT contains_all(tags, ['z', 'a'])`, `min(n, f, gone) == 1.5 AND max(tags) == 3`,
	`abs(-f) == f AND floor(f) == 1 AND ceil(f) == 2 AND round(f / 7, 2) == 0.21 AND int(-f) == -1`,
	`type(q) == 'string' AND str(n + 1) == '5' AND number(q) > '9' AND if(ok, 1, 2) == 1 AND bool(n)`,
	`time(@timestamp) == time(ms) AND age(ms) == duration('1d1h') AND now() > time('2030-02-01')`,
	`hour(ms) == 9 AND hour(ms, 'UTC') == 9 AND weekday(ms) == 4 AND year(ms) == 2030 AND iso_time(ms) == @timestamp`,
	`format_time(ms, '01/02') == '01/31'`, `twice(q) == 20 AND twice(s) is null AND stream() == 'in' AND same(s, 'HELLO')`,
	"\uFEFFn == 4\r\n\tAND '\\u00e9' == 'é'\r\n",
}

var hosted = condition.Functions{
	"twice":  condition.Unary(func(n int64) (int64, error) { return 2 * n, nil }),
	"same":   condition.Binary(func(a, b string) (bool, error) { return strings.EqualFold(a, b), nil }),
	"total":  condition.Variadic(func(f ...float64) (float64, error) { return f[0] + f[1], nil }),
	"stream": condition.OfEvent(func(e *event.Event) (string, error) { return e.Stream, nil }),
}

func sampleEvent() *event.Event {
	e := parse(sample)
	e.Stream, e.Received = "in", time.Date(2030, 2, 1, 10, 0, 0, 0, time.UTC)
	return e
}

func TestMatch(t *testing.T) {
	for _, truth := range truths {
		for src, want := range map[string]bool{truth: true, "NOT (" + truth + ")": false, " ": true} {
			c, err := condition.Compile(src, hosted)
			if err != nil {
				t.Error(err)
			} else if got, err := c.Match(sampleEvent()); got != want || err != nil {
				t.Errorf("%s gives %v, %v", src, got, err)
			}
		}
	}
}

func TestVariadicFunction(t *testing.T) {
	c := condition.MustCompile(`total(n, total(f, q)) == 15.5 AND total(n, s) is null`, hosted)
	if got, err := c.Match(sampleEvent()); !got || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestMatchingAllocatesNothing(t *testing.T) {
	if race.Enabled {
		t.Skip("the race detector empties pools at random")
	}
	for _, src := range truths {
		c, e := condition.MustCompile(src, hosted), sampleEvent()
		index, hits := condition.NewIndex([]condition.Matcher{c}), make([]condition.Hit, 0, 1)
		if allocs := testing.AllocsPerRun(200, func() { _, _ = c.Match(e) }); allocs != 0 {
			t.Errorf("%s: %v allocations", src, allocs)
		}
		if allocs := testing.AllocsPerRun(200, func() { index.Match(hits, e) }); allocs != 0 {
			t.Errorf("%s: %v allocations in an index", src, allocs)
		}
	}
}

func TestMistakes(t *testing.T) {
	for src, want := range map[string]string{
		`a == 'x`:                `1:6: this text is never closed; end it with '`,
		`a == ‘x’`:               `1:6: ‘ is a typographic quote; write ' or "`,
		`(a == 1`:                `1:1: this "(" is never closed; add ")"`,
		`a == 1)`:                `1:7: this ")" closes nothing; remove it`,
		"a == 1 AND\n é ==":      `2:6: found the end, want a field or a value after "=="`,
		`a == 1 b == 2`:          `1:8: found "b", want an operator such as ==, AND or OR`,
		`a == 'x' OR 'y'`:        `1:13: "y" is not a test; write x == "y", or x in [...] for several values`,
		`a + 1`:                  `1:1: this gives a number, not true or false; compare it with something`,
		`"a == 1"`:               `1:1: the whole condition is in quotes, which makes it text; remove them`,
		`lowr(a) == 'x'`:         `1:1: unknown function "lowr"; did you mean "lower"?`,
		`lower(a, b) == 'x'`:     `1:1: lower takes 1 argument, not 2`,
		`a =~ '('`:               "1:6: bad regular expression: missing closing ) in `(`",
		`h.content-type == 'x'`:  `1:10: write h["content-type"] for a key with a hyphen, or put spaces around "-" to subtract`,
		`age(t) > 5m`:            `1:10: 5m is not a number; write duration('5m')`,
		`t > 2030-01-31`:         `1:5: a date needs quotes; write time('2030-01-31')`,
		`a between 1 and 5`:      `1:3: "between" is not an operator; write 1 <= x <= 5`,
		`a == b == c`:            `1:8: "==" follows another comparison; join the two with AND, or add parentheses`,
		strings.Repeat("(", 1e5): `1:102: this is nested more than 100 levels deep; flatten it`,
		strings.Repeat("!", 1e6): `1:1: this is 1000000 bytes long, over the limit of 262144; split it`,

		strings.Repeat("a + ", 1e4) + "a > 1": `1:1: more than 256 operations are nested here; split the expression`,
	} {
		_, err := condition.Compile(src)
		if _, ok := errors.AsType[*condition.Error](err); !ok || !strings.HasPrefix(err.Error(), "condition:"+want+"\n") {
			t.Errorf("%.40s\ngot  %v\nwant %s", src, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, src := range truths {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		c, err := condition.Compile(src, fickle)
		if err != nil {
			if _, ok := errors.AsType[*condition.Error](err); !ok {
				t.Fatalf("an error with no position: %v", err)
			}
			return
		}
		matched, err := c.Match(sampleEvent())
		hits := condition.NewIndex([]condition.Matcher{c, c, c, c}).Match(nil, sampleEvent())
		if (len(hits) == 4) != (matched || err != nil) {
			t.Fatalf("Match gives %v, %v, but the index %v", matched, err, hits)
		}
	})
}
