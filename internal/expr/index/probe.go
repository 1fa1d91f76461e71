package index

import (
	"math"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A probe evaluates one subject and finds the buckets of the atoms that its value satisfies.
type probe struct {
	subject                    *subject
	values, elements           valueTable
	keys                       textTable
	prefixes, suffixes, pieces textTable
	numbers, bareNumbers       rangeTable[float64]
	texts                      rangeTable[string]
	others                     []*other
}

// An other is the bucket of a test that has no operand.
type other struct {
	test test
	bucket
}

func (s *subject) value(e *event.Event) event.Value {
	v, _ := s.eval(e) // a subject cannot fail
	return v
}

// add returns a new bucket for q.
func (p *probe) add(scratch *event.Event, q question) *bucket {
	switch v := q.low.value; q.test {
	case equals:
		return p.values.add(scratch, v)
	case hasElement:
		return p.elements.add(scratch, v)
	case hasKey:
		return p.keys.add(v.Text())
	case hasPrefix:
		return p.prefixes.add(v.Text())
	case hasSuffix:
		return p.suffixes.add(v.Text())
	case hasPiece:
		return p.pieces.add(v.Text())
	case inNumbers:
		return p.numbers.add(q, numberEnds)
	case inBareNumbers:
		return p.bareNumbers.add(q, numberEnds)
	case inTexts:
		return p.texts.add(q, textEnds)
	default:
		o := &other{test: q.test}
		p.others = append(p.others, o)
		return &o.bucket
	}
}

func (p *probe) finish() {
	p.numbers.finish()
	p.bareNumbers.finish()
	p.texts.finish()
}

// lookUp calls visit with each bucket found, and perhaps with nil.
func (p *probe) lookUp(e *event.Event, visit func(*bucket)) {
	v := p.subject.value(e)
	p.values.find(e, v, visit)
	for _, o := range p.others {
		if o.test.passes(v) {
			visit(&o.bucket)
		}
	}
	switch text, scalar := expr.TextOf(e, v); {
	case scalar:
		p.prefixes.findPrefixes(text, visit)
		p.suffixes.findSuffixes(text, visit)
		p.pieces.findPieces(text, visit)
		p.lookUpRanges(v, visit)
	case v.Kind() == event.Array && p.elements != nil:
		for _, element := range e.Children(v) {
			p.elements.find(e, element, visit)
		}
	case v.Kind() == event.Object && p.keys.buckets != nil:
		for key := range e.Children(v) {
			visit(p.keys.buckets[key])
		}
	}
}

func (p *probe) lookUpRanges(v event.Value, visit func(*bucket)) {
	inside := func(r *rangeBucket, atEnd bool) {
		// At an end, only the bound itself can tell: it may be open, or have more digits.
		if !atEnd || r.low.admits(v, aboveLow) && r.high.admits(v, belowHigh) {
			visit(&r.bucket)
		}
	}
	if v.Kind() == event.String {
		findRanges(p.texts, min(v.Text(), lastText), inside)
	}
	if p.numbers == nil && p.bareNumbers == nil {
		return
	}
	if f, ok := v.Float(); ok {
		findRanges(p.numbers, f, inside)
		if v.Kind() == event.Number {
			findRanges(p.bareNumbers, f, inside)
		}
	}
}

func (p *probe) finds(e *event.Event) (found bool) {
	p.lookUp(e, func(b *bucket) { found = found || b != nil })
	return found
}

func numberEnds(q question) (low, high float64) {
	low, bounded := q.low.value.Float()
	if !bounded {
		low = math.Inf(-1)
	}
	if high, bounded = q.high.value.Float(); !bounded {
		high = math.Inf(1)
	}
	return low, high
}

// lastText sorts after all UTF-8, and stands in for any text that sorts later still.
const lastText = "\xff"

func textEnds(q question) (low, high string) {
	high = lastText
	if !q.high.value.IsNull() {
		high = min(high, q.high.value.Text())
	}
	return min(q.low.value.Text(), lastText), high
}
