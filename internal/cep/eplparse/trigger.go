package eplparse

import "github.com/tocsin/tocsin/internal/cep/ast"

// on reads the statements that a trigger sets off.
func (p *parser) on(head ast.Head) ast.Statement {
	trigger := p.stream()
	trigger.Alias = p.alias()
	switch {
	case p.accept("set"):
		return &ast.OnSet{Head: head, Trigger: trigger, Set: p.assignments()}
	case p.accept("delete"):
		p.expect("from")
		return &ast.OnDelete{Head: head, Trigger: trigger, Target: p.target()}
	case p.accept("update"):
		update := &ast.OnUpdate{Head: head, Trigger: trigger, Target: p.window()}
		p.expect("set")
		update.Set = p.assignments()
		update.Target.Where = p.after("where")
		return update
	case p.accept("merge"):
		p.accept("into")
		merge := &ast.OnMerge{Head: head, Trigger: trigger, Target: p.target()}
		p.expect("when")
		merge.Clauses = separated(p, "when", p.mergeClause)
		return merge
	case !p.at("insert") && !p.at("select"):
		p.want(`"set", "delete", "update", "merge", "insert" or "select"`)
	}
	return p.onSelect(head, trigger)
}

func (p *parser) onSelect(head ast.Head, trigger *ast.Source) ast.Statement {
	s := &ast.Select{Head: ast.Head{Pos: p.peek().Pos, Name: head.Name}, Into: p.into()}
	p.expect("select")
	on := &ast.OnSelect{Head: head, Trigger: trigger, Select: s, Delete: p.accept("and delete") || p.accept("delete")}
	p.selectList(s)
	if s.Into != nil && (p.at("where") || p.at("insert") || p.peek().kind == end) {
		unsupported(s, "splitting a stream with on ... insert")
	}
	p.from()
	from := p.window()
	s.From = []*ast.Source{{Pos: from.Window.Pos, Stream: from.Window, Alias: from.Alias}}
	p.conditions(s)
	p.ordering(s)
	return on
}

func (p *parser) window() ast.Target {
	return ast.Target{Window: p.name("the name of a window"), Alias: p.alias()}
}

func (p *parser) target() ast.Target {
	target := p.window()
	target.Where = p.after("where")
	return target
}

func (p *parser) assignments() []ast.Assignment {
	return separated(p, ",", func() ast.Assignment {
		target := p.ref()
		p.expect("=")
		return ast.Assignment{Target: target, Value: p.expr()}
	})
}

func (p *parser) mergeClause() ast.MergeClause {
	clause := ast.MergeClause{Pos: p.peek().Pos, Matched: !p.accept("not")}
	p.expect("matched")
	clause.If = p.after("and")
	p.expect("then")
	clause.Actions = separated(p, "then", func() ast.MergeAction { return p.mergeAction(clause.Matched) })
	return clause
}

func (p *parser) mergeAction(matched bool) ast.MergeAction {
	action := ast.MergeAction{Pos: p.peek().Pos}
	switch {
	case p.accept("insert"):
		if p.accept("into") {
			action.Into = p.name("the name of a stream")
		}
		action.Names = p.columnNames()
		p.expect("select")
		action.Kind, action.Columns = ast.MergeInsert, separated(p, ",", p.column)
	case !matched:
		p.want(`"insert", since no row was matched`)
	case p.accept("update"):
		p.expect("set")
		action.Kind, action.Set = ast.MergeUpdate, p.assignments()
	case p.accept("delete"):
		action.Kind = ast.MergeDelete
	default:
		p.want(`"insert", "update" or "delete"`)
	}
	action.Where = p.after("where")
	return action
}
