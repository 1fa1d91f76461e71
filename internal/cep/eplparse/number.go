package eplparse

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

// number reads a numeric literal with its sign.
func (p *parser) number() *ast.Literal {
	literal, sign := &ast.Literal{Pos: p.peek().Pos}, ""
	if p.peek().kind == symbol {
		sign = p.take().key
	}
	t := p.take()
	var err error
	switch digits, long := strings.CutSuffix(t.key, "l"); {
	case isHex(digits):
		literal.Int, err = strconv.ParseInt(sign+digits[2:], 16, 64)
		literal.Kind = wholeKind(literal.Int, long)
	case long || !strings.ContainsAny(digits, ".efd"):
		literal.Int, err = strconv.ParseInt(sign+digits, 10, 64)
		literal.Kind = wholeKind(literal.Int, long)
	case strings.HasSuffix(digits, "f"):
		literal.Kind = ast.Float
		literal.Float, err = strconv.ParseFloat(sign+strings.TrimSuffix(digits, "f"), 32)
	default:
		literal.Kind = ast.Double
		literal.Float, err = strconv.ParseFloat(sign+strings.TrimSuffix(digits, "d"), 64)
	}
	if err != nil {
		failf(literal, "%.40s is not a number that its type can hold", sign+t.text)
	}
	return literal
}

func wholeKind(n int64, long bool) ast.LiteralKind {
	if long || n < math.MinInt32 || n > math.MaxInt32 {
		return ast.Long
	}
	return ast.Int
}

// whole reads a whole number that has no sign.
func (p *parser) whole() int {
	n, err := strconv.ParseInt(p.peek().key, 10, 32)
	if err != nil {
		p.want("a whole number")
	}
	p.take()
	return int(n)
}

// unitOf returns the length of a unit of time, which is 0 if it varies.
func unitOf(key string) (length time.Duration, ok bool) {
	switch strings.TrimSuffix(key, "s") {
	case "msec", "millisecond":
		return time.Millisecond, true
	case "sec", "second":
		return time.Second, true
	case "min", "minute":
		return time.Minute, true
	case "hour":
		return time.Hour, true
	case "day":
		return 24 * time.Hour, true
	case "week":
		return 7 * 24 * time.Hour, true
	case "month", "year":
		return 0, true
	}
	return 0, false
}

func (p *parser) atPeriod() bool {
	n := 1
	for p.ahead(n).key == "." || p.ahead(n).key == "[" { // the rest of a path, as in a[0].delay
		if n += 2; p.ahead(n).key == "]" {
			n++
		}
	}
	_, ok := unitOf(p.ahead(n).key)
	return ok && (p.peek().kind == number || p.atName())
}

func (p *parser) period() *ast.Period {
	if !p.atPeriod() {
		p.want(`a length of time, such as "10 sec"`)
	}
	period := &ast.Period{Pos: p.peek().Pos}
	for p.atPeriod() {
		part := ast.PeriodPart{Count: p.count()}
		length, ok := unitOf(p.peek().key)
		if !ok {
			p.want("a unit of time")
		}
		unit := p.take()
		if part.Unit = length; length == 0 {
			failf(unit, "a period in months or years is not supported; give it in days")
		}
		period.Parts = append(period.Parts, part)
	}
	return period
}

// count reads a number or the name of a variable.
func (p *parser) count() ast.Expr {
	if p.peek().kind == number || p.at("-") && p.ahead(1).kind == number {
		return p.number()
	}
	if !p.atName() {
		p.want("a number")
	}
	return p.ref()
}

// argument reads an expression where "n sec" is a period, not n with an alias.
func (p *parser) argument() ast.Expr {
	if p.atPeriod() {
		return p.period()
	}
	x := p.expr()
	if _, ok := x.(*ast.Literal); ok && p.atName() {
		p.want(`a unit of time (msec, sec, min, hour, day or week), "," or ")"`)
	}
	return x
}
