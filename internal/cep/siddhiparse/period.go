package siddhiparse

import (
	"math"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

func (p *parser) whole() *ast.Literal {
	if p.Peek().Kind != syntax.Number {
		p.Want("a whole number")
	}
	n := p.Number()
	if n.Kind != ast.Int && n.Kind != ast.Long {
		syntax.Failf(n, "want a whole number")
	}
	return n
}

// period reads a length of time, such as "1 min 30 sec". A bare number is milliseconds.
func (p *parser) period() *ast.Period {
	period := &ast.Period{Pos: p.Peek().Pos}
	for more := true; more; more = p.Peek().Kind == syntax.Number {
		p.CheckChain(len(period.Parts))
		part := ast.PeriodPart{Count: p.whole(), Unit: time.Millisecond}
		unit, named := unitOf(p.Peek().Key)
		switch {
		case named && unit == 0:
			syntax.Unsupported(p.Peek(), "a period in months or years")
		case named:
			part.Unit = unit
			p.Take()
		case len(period.Parts) > 0 || p.Peek().Kind == syntax.Number:
			p.Want("a unit of time")
		}
		period.Parts = append(period.Parts, part)
	}
	return period
}

// unitOf is [syntax.UnitOf] with one more spelling.
func unitOf(key string) (length time.Duration, ok bool) {
	if strings.TrimSuffix(key, "s") == "millisec" {
		return time.Millisecond, true
	}
	return syntax.UnitOf(key)
}

func isUnit(key string) bool {
	_, ok := unitOf(key)
	return ok
}

// milliseconds returns the long that a period is in an expression.
func milliseconds(period *ast.Period) ast.Expr {
	total := &ast.Literal{Pos: period.Pos, Kind: ast.Long}
	for _, part := range period.Parts {
		count, each := part.Count.(*ast.Literal).Int, part.Unit.Milliseconds()
		if count > (math.MaxInt64-total.Int)/each {
			syntax.Failf(period, "this is more milliseconds than a long can hold")
		}
		total.Int += count * each
	}
	return total
}
