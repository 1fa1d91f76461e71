package syntax

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/cep/ast"
)

// Number reads a numeric literal with its sign.
func (p *Parser) Number() *ast.Literal {
	literal, sign := &ast.Literal{Pos: p.Peek().Pos}, ""
	if p.Peek().Kind == Symbol {
		sign = p.Take().Key
	}
	t := p.Take()
	var err error
	switch digits, long := strings.CutSuffix(t.Key, "l"); {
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
		Failf(literal, "%.40s is not a number that its type can hold", sign+t.Text)
	}
	return literal
}

func wholeKind(n int64, long bool) ast.LiteralKind {
	if long || n < math.MinInt32 || n > math.MaxInt32 {
		return ast.Long
	}
	return ast.Int
}

// Whole reads a whole number that has no sign.
func (p *Parser) Whole() int {
	n, err := strconv.ParseInt(p.Peek().Key, 10, 32)
	if err != nil {
		p.Want("a whole number")
	}
	p.Take()
	return int(n)
}

// UnitOf returns the length of a unit of time, which is 0 if it varies.
func UnitOf(key string) (length time.Duration, ok bool) {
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
