package eplparse

import (
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

// The functions here go from the loosest operator to the tightest.

func (p *parser) pattern() ast.Pattern {
	defer p.Nest()()
	pattern := p.joined("->", p.anyOf, func(pos ast.Pos, steps []ast.Pattern) ast.Pattern {
		return &ast.FollowedBy{Pos: pos, Steps: steps}
	})
	p.Refuse("- [", "a followed-by with a limit")
	return pattern
}

func (p *parser) anyOf() ast.Pattern {
	return p.joined("or", p.allOf, func(pos ast.Pos, parts []ast.Pattern) ast.Pattern {
		return &ast.AnyOf{Pos: pos, Parts: parts}
	})
}

func (p *parser) allOf() ast.Pattern {
	return p.joined("and", p.until, func(pos ast.Pos, parts []ast.Pattern) ast.Pattern {
		return &ast.AllOf{Pos: pos, Parts: parts}
	})
}

func (p *parser) joined(op string, part func() ast.Pattern, join func(ast.Pos, []ast.Pattern) ast.Pattern) ast.Pattern {
	first := part()
	if !p.At(op) {
		return first
	}
	pos := p.Take().Pos
	rest := syntax.Separated(p.Parser, op, part)
	p.CheckChain(len(rest))
	return join(pos, append([]ast.Pattern{first}, rest...))
}

func (p *parser) until() ast.Pattern {
	repeat := p.bounds()
	x := p.qualified()
	if repeat == nil {
		if !p.At("until") {
			return x
		}
		repeat = &ast.Repeat{Pos: p.Peek().Pos}
	}
	if repeat.X = x; p.Accept("until") {
		repeat.Until = p.qualified()
	}
	return repeat
}

// bounds reads "[n]", "[min:max]" with either end left out, or nothing.
func (p *parser) bounds() *ast.Repeat {
	if !p.At("[") {
		return nil
	}
	repeat := &ast.Repeat{Pos: p.Take().Pos}
	if !p.At(":") {
		repeat.Min = p.expr()
	}
	if !p.Accept(":") {
		repeat.Max = repeat.Min
	} else if repeat.Min == nil || !p.At("]") {
		repeat.Max = p.expr()
	}
	p.Expect("]")
	return repeat
}

func (p *parser) qualified() ast.Pattern {
	pos := p.Peek().Pos
	switch {
	case p.Accept("every - distinct"):
		every := &ast.Every{Pos: pos, Distinct: syntax.Enclosed(p.Parser, "(", ")", p.argument)}
		if last := len(every.Distinct) - 1; last >= 0 {
			if period, ok := every.Distinct[last].(*ast.Period); ok {
				every.Distinct, every.Expiry = every.Distinct[:last], period
			}
		}
		if len(every.Distinct) == 0 {
			syntax.Failf(pos, "every-distinct needs a value to tell events apart by")
		}
		every.X = p.repeated()
		return every
	case p.Accept("every"):
		return &ast.Every{Pos: pos, X: p.repeated()}
	case p.Accept("not"):
		return &ast.Absent{Pos: pos, X: p.repeated()}
	}
	return p.guarded()
}

func (p *parser) repeated() ast.Pattern {
	repeat := p.bounds()
	if repeat == nil {
		return p.guarded()
	}
	repeat.X = p.guarded()
	return repeat
}

func (p *parser) guarded() ast.Pattern {
	x := p.atom()
	pos := p.Peek().Pos
	switch {
	case p.Accept("while"):
		return &ast.While{Pos: pos, X: x, Holds: p.parenthesized()}
	case !p.Accept("where"):
		return x
	case p.Accept("timer : within ("):
		within := &ast.Within{Pos: pos, X: x, Limit: p.argument()}
		p.Expect(")")
		return within
	case p.Accept("timer : withinmax ("):
		within := &ast.Within{Pos: pos, X: x, Limit: p.argument()}
		p.Expect(",")
		within.Max = p.expr()
		p.Expect(")")
		return within
	}
	p.refuseQualifiedName("guard")
	p.Want("timer:within or timer:withinmax")
	return nil
}

func (p *parser) atom() ast.Pattern {
	pos := p.Peek().Pos
	switch {
	case p.Accept("("):
		x := p.pattern()
		p.Expect(")")
		return x
	case p.Accept("timer : interval ("):
		interval := &ast.Interval{Pos: pos, After: p.argument()}
		p.Expect(")")
		return interval
	case p.Accept("timer : at ("):
		return p.timerAt(pos)
	case p.At("timer : within"):
		syntax.Failf(pos, `timer:within goes after "where"; to wait, write timer:interval`)
	case p.At("every"), p.At("not"):
		syntax.Failf(pos, "put this %q and what follows it in parentheses", p.Peek().Key)
	}
	p.refuseQualifiedName("observer")
	filter := &ast.Filter{Pos: pos}
	if p.Ahead(1).Key == "=" {
		filter.Tag = p.name("a tag")
		p.Take()
	}
	filter.Stream, filter.Where = p.name("the name of a stream"), p.filter()
	p.Refuse("@ consume", "@consume")
	return filter
}

func (p *parser) refuseQualifiedName(what string) {
	if p.atName() && p.Ahead(1).Key == ":" {
		syntax.Failf(p.Peek(), "the %s %.30s:%.30s is not supported", what, p.Peek().Text, p.Ahead(2).Text)
	}
}

func (p *parser) timerAt(pos ast.Pos) ast.Pattern {
	at := &ast.At{Pos: pos}
	for more := true; more; more = p.Accept(",") {
		if p.Peek().Kind == syntax.Quoted {
			at.Zone = p.Take().Ident()
			break
		}
		field := ast.CronField{Pos: p.Peek().Pos}
		if p.Accept("[") {
			field.Ranges = syntax.Separated(p.Parser, ",", p.cronRange)
			p.Expect("]")
		} else {
			field.Ranges = []ast.CronRange{p.cronRange()}
		}
		at.Fields = append(at.Fields, field)
	}
	p.Expect(")")
	if n := len(at.Fields); n != 5 && n != 6 {
		syntax.Failf(pos, "timer:at takes minutes, hours, days of the month, months and days of the week, then perhaps seconds and a time zone")
	}
	return at
}

func (p *parser) cronRange() ast.CronRange {
	r := ast.CronRange{Pos: p.Peek().Pos, Step: 1}
	p.Refuse("lastweekday", "lastweekday")
	switch {
	case p.Accept("* /"):
		if r.Any, r.Step = true, p.Whole(); r.Step == 0 {
			syntax.Failf(r, "a step must be at least 1")
		}
	case p.Accept("*"):
		r.Any = true
	case p.Accept("last"):
		r.Last = true
	default:
		r.From = p.Whole()
		if r.To = r.From; p.Accept(":") {
			r.To = p.Whole()
		}
		p.Refuse("last", "the last such day of a month")
		p.Refuse("weekday", "the nearest weekday")
	}
	return r
}
