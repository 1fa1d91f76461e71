package eplparse

import "github.com/tocsin/tocsin/internal/cep/ast"

// The functions here go from the loosest operator to the tightest.

func (p *parser) pattern() ast.Pattern {
	defer p.nest()()
	pattern := p.joined("->", p.anyOf, func(pos ast.Pos, steps []ast.Pattern) ast.Pattern {
		return &ast.FollowedBy{Pos: pos, Steps: steps}
	})
	p.refuse("- [", "a followed-by with a limit")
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
	if !p.at(op) {
		return first
	}
	pos := p.take().Pos
	rest := separated(p, op, part)
	p.checkChain(len(rest))
	return join(pos, append([]ast.Pattern{first}, rest...))
}

func (p *parser) until() ast.Pattern {
	repeat := p.bounds()
	x := p.qualified()
	if repeat == nil {
		if !p.at("until") {
			return x
		}
		repeat = &ast.Repeat{Pos: p.peek().Pos}
	}
	if repeat.X = x; p.accept("until") {
		repeat.Until = p.qualified()
	}
	return repeat
}

// bounds reads "[n]", "[min:max]" with either end left out, or nothing.
func (p *parser) bounds() *ast.Repeat {
	if !p.at("[") {
		return nil
	}
	repeat := &ast.Repeat{Pos: p.take().Pos}
	if !p.at(":") {
		repeat.Min = p.expr()
	}
	if !p.accept(":") {
		repeat.Max = repeat.Min
	} else if repeat.Min == nil || !p.at("]") {
		repeat.Max = p.expr()
	}
	p.expect("]")
	return repeat
}

func (p *parser) qualified() ast.Pattern {
	pos := p.peek().Pos
	switch {
	case p.accept("every - distinct"):
		every := &ast.Every{Pos: pos, Distinct: enclosed(p, "(", ")", p.argument)}
		if last := len(every.Distinct) - 1; last >= 0 {
			if period, ok := every.Distinct[last].(*ast.Period); ok {
				every.Distinct, every.Expiry = every.Distinct[:last], period
			}
		}
		if len(every.Distinct) == 0 {
			failf(pos, "every-distinct needs a value to tell events apart by")
		}
		every.X = p.repeated()
		return every
	case p.accept("every"):
		return &ast.Every{Pos: pos, X: p.repeated()}
	case p.accept("not"):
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
	pos := p.peek().Pos
	switch {
	case p.accept("while"):
		return &ast.While{Pos: pos, X: x, Holds: p.parenthesized()}
	case !p.accept("where"):
		return x
	case p.accept("timer : within ("):
		within := &ast.Within{Pos: pos, X: x, Limit: p.argument()}
		p.expect(")")
		return within
	case p.accept("timer : withinmax ("):
		within := &ast.Within{Pos: pos, X: x, Limit: p.argument()}
		p.expect(",")
		within.Max = p.expr()
		p.expect(")")
		return within
	}
	p.refuseQualifiedName("guard")
	p.want("timer:within or timer:withinmax")
	return nil
}

func (p *parser) atom() ast.Pattern {
	pos := p.peek().Pos
	switch {
	case p.accept("("):
		x := p.pattern()
		p.expect(")")
		return x
	case p.accept("timer : interval ("):
		interval := &ast.Interval{Pos: pos, After: p.argument()}
		p.expect(")")
		return interval
	case p.accept("timer : at ("):
		return p.timerAt(pos)
	case p.at("timer : within"):
		failf(pos, `timer:within goes after "where"; to wait, write timer:interval`)
	case p.at("every"), p.at("not"):
		failf(pos, "put this %q and what follows it in parentheses", p.peek().key)
	}
	p.refuseQualifiedName("observer")
	filter := &ast.Filter{Pos: pos}
	if p.ahead(1).key == "=" {
		filter.Tag = p.name("a tag")
		p.take()
	}
	filter.Stream, filter.Where = p.name("the name of a stream"), p.filter()
	p.refuse("@ consume", "@consume")
	return filter
}

func (p *parser) refuseQualifiedName(what string) {
	if p.atName() && p.ahead(1).key == ":" {
		failf(p.peek(), "the %s %.30s:%.30s is not supported", what, p.peek().text, p.ahead(2).text)
	}
}

func (p *parser) timerAt(pos ast.Pos) ast.Pattern {
	at := &ast.At{Pos: pos}
	for more := true; more; more = p.accept(",") {
		if p.peek().kind == quoted {
			at.Zone = p.take().ident()
			break
		}
		field := ast.CronField{Pos: p.peek().Pos}
		if p.accept("[") {
			field.Ranges = separated(p, ",", p.cronRange)
			p.expect("]")
		} else {
			field.Ranges = []ast.CronRange{p.cronRange()}
		}
		at.Fields = append(at.Fields, field)
	}
	p.expect(")")
	if n := len(at.Fields); n != 5 && n != 6 {
		failf(pos, "timer:at takes minutes, hours, days of the month, months and days of the week, then perhaps seconds and a time zone")
	}
	return at
}

func (p *parser) cronRange() ast.CronRange {
	r := ast.CronRange{Pos: p.peek().Pos, Step: 1}
	p.refuse("lastweekday", "lastweekday")
	switch {
	case p.accept("* /"):
		if r.Any, r.Step = true, p.whole(); r.Step == 0 {
			failf(r, "a step must be at least 1")
		}
	case p.accept("*"):
		r.Any = true
	case p.accept("last"):
		r.Last = true
	default:
		r.From = p.whole()
		if r.To = r.From; p.accept(":") {
			r.To = p.whole()
		}
		p.refuse("last", "the last such day of a month")
		p.refuse("weekday", "the nearest weekday")
	}
	return r
}
