package index

import (
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/expr"
)

// A probe evaluates one subject and finds the buckets of the atoms that its value
// satisfies. A table that would be empty is nil.
type probe struct {
	subject                  *subject
	values, elements         *valueTable
	keys, prefixes, suffixes *textTable
	pieces                   *pieceTable
	numbers, bareNumbers     *rangeTable[float64]
	texts                    *rangeTable[string]
	others                   []other
}

// An other is the bucket of a test that has no operand.
type other struct {
	test test
	bucket
}

// A filing is an atom's bucket, on its way into a table.
type filing struct {
	*question
	bucket bucket
}

func (s *subject) value(e *event.Event) event.Value {
	v, _ := s.eval(e) // a subject cannot fail
	return v
}

// probe returns the probe for atoms about one subject.
func (b *builder) probe(filed []filing) probe {
	var byTest [falsy + 1][]filing
	for _, f := range filed {
		byTest[f.test] = append(byTest[f.test], f)
	}
	p := probe{subject: filed[0].subject}
	for _, same := range byTest {
		if same != nil {
			b.addTable(&p, same)
		}
	}
	return p
}

func (b *builder) addTable(p *probe, filed []filing) {
	asItIs := func(f float64) float64 { return f }
	switch t := filed[0].test; t {
	case equals:
		p.values = newValueTable(&b.scratch, filed)
	case hasElement:
		p.elements = newValueTable(&b.scratch, filed)
	case hasKey:
		p.keys = newTextTable(filed)
	case hasPrefix:
		p.prefixes = newTextTable(filed)
	case hasSuffix:
		p.suffixes = newTextTable(filed)
	case hasPiece:
		p.pieces = newPieceTable(filed)
	case inNumbers:
		p.numbers = newRangeTable(filed, numberEnds, asItIs)
	case inBareNumbers:
		p.bareNumbers = newRangeTable(filed, numberEnds, asItIs)
	case inTexts:
		p.texts = newRangeTable(filed, textEnds, b.packText)
	default:
		p.others = append(p.others, other{t, filed[0].bucket})
	}
}

// lookUp calls visit with each bucket found.
func (p *probe) lookUp(e *event.Event, visit func(*bucket)) {
	v := p.subject.value(e)
	if p.values != nil {
		p.values.find(e, v, visit)
	}
	for i := range p.others {
		if o := &p.others[i]; o.test.passes(v) {
			visit(&o.bucket)
		}
	}
	switch text, scalar := expr.TextOf(e, v); {
	case scalar:
		p.lookUpText(text, visit)
		p.lookUpRanges(v, visit)
	case v.Kind() == event.Array && p.elements != nil:
		for _, element := range e.Children(v) {
			p.elements.find(e, element, visit)
		}
	case v.Kind() == event.Object && p.keys != nil:
		for key := range e.Children(v) {
			p.keys.find(key, visit)
		}
	}
}

func (p *probe) lookUpText(text string, visit func(*bucket)) {
	if p.prefixes != nil {
		p.prefixes.findPrefixes(text, visit)
	}
	if p.suffixes != nil {
		p.suffixes.findSuffixes(text, visit)
	}
	if p.pieces != nil {
		p.pieces.findPieces(text, visit)
	}
}

func (p *probe) lookUpRanges(v event.Value, visit func(*bucket)) {
	if p.texts != nil && v.Kind() == event.String {
		p.texts.find(v, min(v.Text(), lastText), visit)
	}
	if p.numbers == nil && p.bareNumbers == nil {
		return
	}
	f, numeric := v.Float()
	if p.numbers != nil && numeric {
		p.numbers.find(v, f, visit)
	}
	if p.bareNumbers != nil && v.Kind() == event.Number {
		p.bareNumbers.find(v, f, visit)
	}
}

func (p *probe) finds(e *event.Event) (found bool) {
	p.lookUp(e, func(*bucket) { found = true })
	return found
}
