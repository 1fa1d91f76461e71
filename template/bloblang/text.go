package bloblang

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

func textMethods() map[string]routine {
	value, pattern := param{"value", texts}, param{"pattern", texts}
	return map[string]routine{
		"uppercase":          {on: texts, builtin: "upper"},
		"lowercase":          {on: texts, builtin: "lower"},
		"has_prefix":         {on: texts, params: []param{value}, builtin: "starts_with"},
		"has_suffix":         {on: texts, params: []param{value}, builtin: "ends_with"},
		"split":              {on: texts | arrays, params: []param{{"delimiter", anything}}, run: splitAt},
		"replace_all":        {on: texts, params: []param{{"old", texts}, {"new", texts}}, run: replaceAll},
		"format":             {on: texts, rest: anything, run: format},
		"index_of":           {on: texts, params: []param{value}, run: indexOf},
		"trim":               {on: texts, params: []param{{"cutset", texts | omitted}}, run: trim},
		"trim_prefix":        trimming("prefix", strings.TrimPrefix),
		"trim_suffix":        trimming("suffix", strings.TrimSuffix),
		"capitalize":         rewriting(func(s string) string { return cases.Title(language.English).String(s) }),
		"reverse":            rewriting(reverse),
		"quote":              rewriting(strconv.Quote),
		"escape_html":        rewriting(html.EscapeString),
		"unescape_html":      rewriting(html.UnescapeString),
		"escape_url_query":   rewriting(url.QueryEscape),
		"unescape_url_query": decoding(url.QueryUnescape),
		"unquote":            decoding(strconv.Unquote),
		"parse_json":         {on: texts, params: []param{{"use_number", booleans | omitted}}, run: parseJSON},
		"re_match":           searching(reMatch, pattern),
		"re_find_all":        searching(reFindAll, pattern),
		"re_replace_all":     searching(reReplaceAll, pattern, value),
	}
}

func rewriting(rewrite func(string) string) routine {
	return routine{on: texts, run: func(c *site) (event.Value, error) { return event.OfString(rewrite(c.arg(0))), nil }}
}

func decoding(decode func(string) (string, error)) routine {
	return routine{on: texts, run: func(c *site) (event.Value, error) {
		text, err := decode(c.arg(0))
		if err != nil {
			return nothing, fmt.Errorf("%s cannot read this string", c.name)
		}
		return event.OfString(text), nil
	}}
}

func trimming(name string, trim func(text, part string) string) routine {
	return routine{on: texts, params: []param{{name, texts}}, run: func(c *site) (event.Value, error) {
		return event.OfString(trim(c.arg(0), c.arg(1))), nil
	}}
}

func trim(c *site) (event.Value, error) {
	if !c.given(1) {
		return event.OfString(strings.TrimSpace(c.arg(0))), nil
	}
	if err := c.spendProduct(len(c.arg(0)), len(c.arg(1))/16); err != nil {
		return nothing, err
	}
	return event.OfString(strings.Trim(c.arg(0), c.arg(1))), nil
}

func (f *frame) spendProduct(a, b int) error {
	return f.spendBytes(int(min(int64(a)*int64(b), maxWork)))
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

func splitAt(c *site) (event.Value, error) {
	if c.args[0].Kind() == event.Array {
		return splitArray(c)
	}
	if !texts.has(c.args[1]) {
		return nothing, mismatch(c.name, texts, c.args[1])
	}
	return withinLimit(expr.Split(c.event, c.args[0], c.args[1]))
}

func indexOf(c *site) (event.Value, error) {
	return event.OfInt(int64(strings.Index(c.arg(0), c.arg(1)))), nil
}

// replaceAll differs from a condition's replace: an empty string is found between all characters.
func replaceAll(c *site) (event.Value, error) {
	return withinLimit(expr.Replace(c.event, c.arg(0), c.arg(1), c.arg(2)))
}

func parseJSON(c *site) (event.Value, error) { return event.OfJSON(c.arg(0)) }

// searching makes a method whose first argument is a regular expression.
func searching(run func(*site, *regexp.Regexp) (event.Value, error), params ...param) routine {
	return routine{on: texts, params: params, prepare: prepared(1, expr.CompilePattern, func(c *site, re *regexp.Regexp) (event.Value, error) {
		if err := c.spendProduct(len(c.arg(0)), 1+len(c.arg(1))/4); err != nil {
			return nothing, err
		}
		return run(c, re)
	})}
}

func reMatch(c *site, re *regexp.Regexp) (event.Value, error) {
	return event.OfBool(re.MatchString(c.arg(0))), nil
}

// maxMatches bounds the memory that a search takes.
const maxMatches = 1 << 20

var errTooManyMatches = errors.New("the regular expression matches too many times")

func reFindAll(c *site, re *regexp.Regexp) (event.Value, error) {
	matches := re.FindAllString(c.arg(0), maxMatches)
	if len(matches) == maxMatches {
		return nothing, errTooManyMatches
	}
	children := make([]expr.Child, len(matches))
	for i, match := range matches {
		children[i].Value = event.OfString(match)
	}
	return c.collect(event.Array, children)
}

func reReplaceAll(c *site, re *regexp.Regexp) (event.Value, error) {
	text, with := c.arg(0), c.arg(2)
	limit := maxMatches / (1 + re.NumSubexp())
	matches := re.FindAllStringSubmatchIndex(text, limit)
	if len(matches) == limit {
		return nothing, errTooManyMatches
	}
	if err := errors.Join(c.spendProduct(len(matches), len(with)), c.spendProduct(len(text), strings.Count(with, "$"))); err != nil {
		return nothing, err
	}
	return c.text(func(dst []byte) []byte {
		done := 0
		for _, match := range matches {
			dst, done = re.ExpandString(append(dst, text[done:match[0]]...), with, text, match), match[1]
		}
		return append(dst, text[done:]...)
	}), nil
}
