package index

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A frame is a regular expression without its longest literal. Rules such as
// ^dev-7\.\w+$ and ^dev-8\.\w+$ share one, which stays in the cache as their own
// compiled expressions would not.
type frame struct {
	uses int
	// before matches up to the literal's first character and after from its last,
	// so that \b and the like see what they would in the whole. Nil matches anything.
	before, after *regexp.Regexp
	// fold is set if the literal ignores case.
	fold func(*event.Event, string) string
	// The operators take text and a literal. They are set once the frame is worth compiling.
	fitsFirst, repeats expr.Operator
}

// framed returns a guard that is the same as own, which says that text matches re.
func (a *analyzer) framed(text *subject, re *syntax.Regexp, own *guard) *guard {
	at := longestLiteral(re)
	if at < 0 {
		return own
	}
	literal := re.Sub[at]
	edge := func(i int) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpLiteral, Flags: literal.Flags, Rune: literal.Rune[i : i+1]}
	}
	before := slices.Concat(re.Sub[:at], []*syntax.Regexp{edge(0), {Op: syntax.OpEndText}})
	after := slices.Concat([]*syntax.Regexp{{Op: syntax.OpBeginText}, edge(len(literal.Rune) - 1)}, re.Sub[at+1:])
	a.key = appendShapes(appendShapes(a.key[:0], before), after)
	f := a.frames[string(a.key)]
	if f == nil {
		f = new(frame)
		a.frames[string(a.key)] = f
	}
	spelling := string(literal.Rune)
	if literal.Flags&syntax.FoldCase != 0 {
		f.fold, spelling = a.fold, strings.Map(fold, spelling)
	}
	if f.uses++; f.uses == fewRules+1 {
		f.compile(before, after)
	}
	if f.fitsFirst == nil {
		return own
	}
	with := func(operator expr.Operator) *guard {
		return &guard{check: &check{subject: text, operator: operator, constant: constant{Value: event.OfString(spelling)}}}
	}
	// Trying the frame at every place could take time in the square of the text's length.
	return anyOf(with(f.fitsFirst), allOf(with(f.repeats), own))
}

// longestLiteral returns a position in re.Sub, or -1.
func longestLiteral(re *syntax.Regexp) int {
	at := -1
	for i, sub := range re.Sub {
		if re.Op == syntax.OpConcat && sub.Op == syntax.OpLiteral && !slices.ContainsFunc(sub.Rune, isBroken) &&
			(at < 0 || len(sub.Rune) > len(re.Sub[at].Rune)) {
			at = i
		}
	}
	return at
}

// appendShapes appends a key, as String would at far greater cost.
func appendShapes(dst []byte, all []*syntax.Regexp) []byte {
	dst = binary.AppendVarint(dst, int64(len(all)))
	for _, re := range all {
		for _, n := range [...]int{int(re.Op), int(re.Flags), re.Min, re.Max, len(re.Rune)} {
			dst = binary.AppendVarint(dst, int64(n))
		}
		for _, r := range re.Rune {
			dst = binary.AppendVarint(dst, int64(r))
		}
		dst = appendShapes(dst, re.Sub)
	}
	return dst
}

// compile leaves the operators unset if a side is past the limits of package regexp.
func (f *frame) compile(before, after []*syntax.Regexp) {
	var errBefore, errAfter error
	f.before, errBefore = compileSide(before)
	f.after, errAfter = compileSide(after)
	if errBefore == nil && errAfter == nil {
		f.fitsFirst, f.repeats = f.fitsFirstPlace, f.hasTwoPlaces
	}
}

func compileSide(parts []*syntax.Regexp) (re *regexp.Regexp, err error) {
	const anchorAndEdge = 2
	if len(parts) > anchorAndEdge {
		re, err = regexp.Compile((&syntax.Regexp{Op: syntax.OpConcat, Sub: parts}).String())
	}
	return re, err
}

// searched returns v's text, and that text as the literal is spelled. Both are empty if v has none.
func (f *frame) searched(e *event.Event, v event.Value) (text, spelled string) {
	switch text, scalar := expr.TextOf(e, v); {
	case !scalar:
		return "", ""
	case f.fold != nil:
		return text, f.fold(e, text)
	default:
		return text, text
	}
}

func (f *frame) hasTwoPlaces(e *event.Event, v, literal event.Value) event.Value {
	_, spelled := f.searched(e, v)
	first := strings.Index(spelled, literal.Text())
	return event.OfBool(first >= 0 && strings.Contains(spelled[first+1:], literal.Text()))
}

func (f *frame) fitsFirstPlace(e *event.Event, v, literal event.Value) event.Value {
	text, spelled := f.searched(e, v)
	from := strings.Index(spelled, literal.Text())
	if from < 0 {
		return event.OfBool(false)
	}
	to := from + len(literal.Text())
	if f.fold != nil { // which keeps the number of characters, but not of bytes
		from = expr.ByteOffset(text, int64(utf8.RuneCountInString(spelled[:from])))
		to = from + expr.ByteOffset(text[from:], int64(utf8.RuneCountInString(literal.Text())))
	}
	_, first := utf8.DecodeRuneInString(text[from:to])
	_, last := utf8.DecodeLastRuneInString(text[from:to])
	return event.OfBool((f.before == nil || f.before.MatchString(text[:from+first])) && (f.after == nil || f.after.MatchString(text[to-last:])))
}
