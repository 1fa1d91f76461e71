package index

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// maxSpellings limits how many texts a run such as (a|b)[xy] is expanded into.
const maxSpellings = 16

// pattern returns the guard for n, which says that tested matches a regular expression.
func (a *analyzer) pattern(n, tested *expr.Node, pattern string) *guard {
	re, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return a.whole(n, true)
	}
	text := a.subject(tested)
	h := hinter{a, text, func(r rune) rune { return r }}
	if ignoresCase(re) {
		folded := &expr.Node{Func: expr.Transform("(folded)", a.fold), Args: []*expr.Node{tested}}
		if folded.Compile() != nil {
			return a.whole(n, true)
		}
		h = hinter{a, a.subject(folded), fold}
	} else if g := h.run(h.onlyPrefixes(re), true, false); g != nil {
		return g
	}
	whole := a.whole(n, true)
	whole.same = a.framed(text, re, &guard{check: whole.check})
	return allOf(h.hints(re, false), whole)
}

// onlyPrefixes returns the prefixes that a pattern such as ^(a|b)c.* amounts to, or nil.
func (h hinter) onlyPrefixes(re *syntax.Regexp) []string {
	if re.Op != syntax.OpConcat || re.Sub[0].Op != syntax.OpBeginText {
		return nil
	}
	rest := re.Sub[1:]
	for len(rest) > 0 && rest[len(rest)-1].Op == syntax.OpStar { // which may match nothing
		rest = rest[:len(rest)-1]
	}
	return h.spellings(&syntax.Regexp{Op: syntax.OpConcat, Sub: rest})
}

func ignoresCase(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, ignoresCase)
}

// fold returns the least of the characters that differ from r only in case.
func fold(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

type hinter struct {
	*analyzer
	text *subject
	// normal is what was done to each character of text.
	normal func(rune) rune
}

// hints returns what a match of re implies, given whether it begins the text.
func (h hinter) hints(re *syntax.Regexp, atStart bool) *guard {
	var parts []*guard
	switch re.Op {
	case syntax.OpCapture, syntax.OpPlus:
		return h.hints(re.Sub[0], atStart)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			parts = append(parts, h.hints(sub, atStart))
		}
		return anyOf(parts...)
	case syntax.OpConcat:
	default:
		return h.run(h.spellings(re), atStart, false)
	}
	run := []string{""}
	for _, sub := range re.Sub {
		spellings := h.spellings(sub)
		if longer := product(run, spellings); longer != nil {
			run = longer
			continue
		}
		parts = append(parts, h.run(run, atStart, sub.Op == syntax.OpEndText))
		if spellings == nil {
			parts = append(parts, h.hints(sub, atStart && slices.Equal(run, []string{""})))
			spellings = []string{""}
		}
		run, atStart = spellings, sub.Op == syntax.OpBeginText
	}
	return allOf(append(parts, h.run(run, atStart, false))...)
}

// run returns the hint that the text holds one of the given spellings.
func (h hinter) run(spellings []string, atStart, atEnd bool) *guard {
	if spellings == nil || slices.Contains(spellings, "") {
		return nil
	}
	t := hasPiece
	if atStart {
		t = hasPrefix
	} else if atEnd {
		t = hasSuffix
	}
	parts := make([]*guard, len(spellings))
	for i, text := range spellings {
		parts[i] = h.about(h.text, t, event.OfString(text))
	}
	return anyOf(parts...)
}

// spellings returns every text that re matches, or nil if they are many.
func (h hinter) spellings(re *syntax.Regexp) (all []string) {
	switch re.Op {
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpLiteral:
		return h.spell(re.Rune...)
	case syntax.OpCharClass:
		const few = 4 // so that \d does not multiply a rule by ten
		for ends := range slices.Chunk(re.Rune, 2) {
			for r := ends[0]; r <= ends[1]; r++ {
				one := h.spell(r)
				if all = append(all, one...); one == nil || len(all) > few {
					return nil
				}
			}
		}
	case syntax.OpCapture, syntax.OpConcat:
		all = []string{""}
		for _, sub := range re.Sub {
			all = product(all, h.spellings(sub))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			some := h.spellings(sub)
			if all = append(all, some...); some == nil || len(all) > maxSpellings {
				return nil
			}
		}
	default:
	}
	return all
}

func (h hinter) spell(runes ...rune) []string {
	var text []byte
	for _, r := range runes {
		if isBroken(r) {
			return nil
		}
		text = utf8.AppendRune(text, h.normal(r))
	}
	return []string{string(text)}
}

// isBroken reports whether r cannot be searched for as text. RuneError stands for any broken byte.
func isBroken(r rune) bool { return r == utf8.RuneError || !utf8.ValidRune(r) }

// product returns nil if either side is nil, or if the result would be large.
func product(heads, tails []string) (all []string) {
	if len(heads)*len(tails) > maxSpellings {
		return nil
	}
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}
