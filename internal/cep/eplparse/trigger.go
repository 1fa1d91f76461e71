package eplparse

import (
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/syntax"
)

// on reads the statements that a trigger sets off.
func (p *parser) on(head ast.Head) ast.Statement {
	trigger := p.stream()
	trigger.Alias = p.alias()
	switch {
	case p.Accept("set"):
		return &ast.OnSet{Head: head, Trigger: trigger, Set: p.assignments()}
	case p.Accept("delete"):
		p.Expect("from")
		return &ast.OnDelete{Head: head, Trigger: trigger, Target: p.target()}
	case p.Accept("update"):
		update := &ast.OnUpdate{Head: head, Trigger: trigger, Target: p.window()}
		p.Expect("set")
		update.Set = p.assignments()
		update.Target.Where = p.after("where")
		return update
	case p.Accept("merge"):
		p.Accept("into")
		merge := &ast.OnMerge{Head: head, Trigger: trigger, Target: p.target()}
		p.Expect("when")
		merge.Clauses = syntax.Separated(p.Parser, "when", p.mergeClause)
		return merge
	case !p.At("insert") && !p.At("select"):
		p.Want(`"set", "delete", "update", "merge", "insert" or "select"`)
	}
	return p.onSelect(head, trigger)
}

func (p *parser) onSelect(head ast.Head, trigger *ast.Source) ast.Statement {
	s := &ast.Select{Head: ast.Head{Pos: p.Peek().Pos, Name: head.Name}, Into: p.into()}
	p.Expect("select")
	on := &ast.OnSelect{Head: head, Trigger: trigger, Select: s, Delete: p.Accept("and delete") || p.Accept("delete")}
	p.selectList(s)
	if s.Into != nil && (p.At("where") || p.At("insert") || p.Peek().Kind == syntax.End) {
		syntax.Unsupported(s, "splitting a stream with on ... insert")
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
	return syntax.Separated(p.Parser, ",", func() ast.Assignment {
		target := p.ref()
		p.Expect("=")
		return ast.Assignment{Target: target, Value: p.expr()}
	})
}

func (p *parser) mergeClause() ast.MergeClause {
	clause := ast.MergeClause{Pos: p.Peek().Pos, Matched: !p.Accept("not")}
	p.Expect("matched")
	clause.If = p.after("and")
	p.Expect("then")
	clause.Actions = syntax.Separated(p.Parser, "then", func() ast.MergeAction { return p.mergeAction(clause.Matched) })
	return clause
}

func (p *parser) mergeAction(matched bool) ast.MergeAction {
	action := ast.MergeAction{Pos: p.Peek().Pos}
	switch {
	case p.Accept("insert"):
		if p.Accept("into") {
			action.Into = p.name("the name of a stream")
		}
		action.Names = p.columnNames()
		p.Expect("select")
		action.Kind, action.Columns = ast.MergeInsert, syntax.Separated(p.Parser, ",", p.column)
	case !matched:
		p.Want(`"insert", since no row was matched`)
	case p.Accept("update"):
		p.Expect("set")
		action.Kind, action.Set = ast.MergeUpdate, p.assignments()
	case p.Accept("delete"):
		action.Kind = ast.MergeDelete
	default:
		p.Want(`"insert", "update" or "delete"`)
	}
	action.Where = p.after("where")
	return action
}
