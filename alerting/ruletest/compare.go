package ruletest

import (
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// isAbout reports whether o is of the kind, rule and sink that x has in mind.
func (x *Expectation) isAbout(o *outcome) bool {
	return x.kind() == o.kind() && (x.Rule == "" || x.Rule == o.Rule) && (x.To == "" || x.To == o.To)
}

func (x *Expectation) fits(o *outcome) bool {
	return x.isAbout(o) && (x.At == nil || *x.At == o.at) && x.differences(o) == nil
}

// differences has a line for each way in which o, which x is about, is not as described.
func (x *Expectation) differences(o *outcome) []string {
	var d diff
	n := &o.Notification
	if x.At != nil && *x.At != o.at {
		d.add("at", short(*x.At), short(o.at))
	}
	d.optional("withheld", x.Withheld, o.Withheld)
	if x.Error != "" {
		d.contains("error", x.Error, o.Err.Error())
	}
	d.optional("method", strings.ToUpper(x.Method), n.Method)
	d.optional("url", x.URL, n.URL)
	d.optional("recipient", x.Recipient, n.Recipient)
	d.fields("headers", x.Headers, n.Headers)
	d.fields("args", x.Args, n.Args)

	if want, err := event.OfJSON(x.Body); err == nil && (want.Kind() == event.Object || want.Kind() == event.Array) {
		d.body(want, n.Body, true)
	} else if x.Body != "" || x.EmptyBody {
		d.text("body", x.Body, string(n.Body))
	}
	if want, err := event.OfJSON(x.BodyHas); err == nil {
		d.body(want, n.Body, false)
	}
	for _, piece := range x.BodyContains {
		d.contains("body", piece, string(n.Body))
	}
	return d
}

// A diff is lines of the form "path: want this, got that".
type diff []string

const nothing = "nothing"

func (d *diff) add(path, want, got string) {
	*d = append(*d, fmt.Sprintf("%s: want %s, got %s", path, clip(want), clip(got)))
}

func (d *diff) optional(path, want, got string) {
	if want != "" {
		d.text(path, want, got)
	}
}

// text leaves out a long start that both share, so that the difference shows.
func (d *diff) text(path, want, got string) {
	const context = 40
	if want == got {
		return
	}
	w, g, shared := []rune(want), []rune(got), 0
	for shared < min(len(w), len(g)) && w[shared] == g[shared] {
		shared++
	}
	if shared > 3*context {
		want, got = "…"+string(w[shared-context:]), "…"+string(g[shared-context:])
	}
	d.add(path, quote(want), quote(got))
}

func (d *diff) contains(path, piece, got string) {
	if !strings.Contains(got, piece) {
		d.add(path, "text that contains "+quote(piece), quote(got))
	}
}

func quote(text string) string {
	if text == "" {
		return nothing
	}
	return strconv.Quote(text)
}

func (d *diff) fields(path string, want map[string]string, got event.Fields) {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		value, _ := got.Get(name)
		d.text(path+"."+name, want[name], value)
	}
}

func (d *diff) body(want event.Value, body []byte, exact bool) {
	if got, err := event.OfJSON(string(body)); err != nil {
		d.add("body", "JSON", quote(string(body)))
	} else {
		d.json("body", want, got, exact)
	}
}

func (d *diff) json(path string, want, got event.Value, exact bool) {
	switch kind := want.Kind(); {
	case kind != got.Kind():
		d.add(path, jsonOf(want), jsonOf(got))
	case kind == event.Object:
		d.object(path, want, got, exact)
	case kind == event.Array:
		wanted, found := slices.Collect(want.Elements()), slices.Collect(got.Elements())
		if len(wanted) != len(found) {
			d.add(path, fmt.Sprintf("a list of %d", len(wanted)), fmt.Sprintf("%d: %s", len(found), jsonOf(got)))
			return
		}
		for i := range wanted {
			d.json(fmt.Sprintf("%s[%d]", path, i), wanted[i], found[i], exact)
		}
	case kind == event.String && want.Text() != "" && got.Text() != "":
		d.text(path, want.Text(), got.Text())
	case jsonOf(want) != jsonOf(got) && (kind != event.Number || !sameNumber(jsonOf(want), jsonOf(got))):
		d.add(path, jsonOf(want), jsonOf(got))
	}
}

func (d *diff) object(path string, want, got event.Value, exact bool) {
	others := maps.Collect(got.Members())
	for key, wanted := range want.Members() {
		if found, ok := others[key]; ok {
			d.json(member(path, key), wanted, found, exact)
		} else {
			d.add(member(path, key), jsonOf(wanted), nothing)
		}
		delete(others, key)
	}
	if exact {
		for _, key := range slices.Sorted(maps.Keys(others)) {
			d.add(member(path, key), nothing, jsonOf(others[key]))
		}
	}
}

var plainKey = regexp.MustCompile(`^[\pL_@][\pL\pN_]*$`)

func member(path, key string) string {
	if plainKey.MatchString(key) {
		return path + "." + key
	}
	return fmt.Sprintf("%s[%q]", path, key)
}

func jsonOf(v event.Value) string { return string(v.AppendJSON(nil)) }

// sameNumber holds 1.10 to be 1.1, and tells apart numbers that share a float64.
func sameNumber(a, b string) bool {
	const longest = 1000 // Rat would take its time over more digits, or a longer exponent
	for _, text := range []string{a, b} {
		if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(text) > longest || len(exponent) > len("-999") {
			return false
		}
	}
	x, okA := new(big.Rat).SetString(a)
	y, okB := new(big.Rat).SetString(b)
	return okA && okB && x.Cmp(y) == 0
}
