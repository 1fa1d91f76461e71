package cep

import (
	"cmp"
	"iter"
	"strings"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
	"github.com/tocsin/tocsin/internal/cep/scalar"
)

// A window holds rows of a source, and tells the source's next operator as they enter and leave.
type window interface {
	flow.Stateful
	// add takes the source's current row.
	add(item)
	// rows yields what it holds, oldest first.
	rows() iter.Seq[item]
}

// views are the rules of a source's window. Several views intersect: they hold the
// same rows, and a row leaves when any of them says so. Zero means no such rule.
type views struct {
	any     bool
	groupBy []scalar.Expr

	length, span int64
	// stamp is a row's own time, which stampSpan is measured in.
	stamp     scalar.Expr
	stampSpan int64
	unique    []uniqueness
	firstOnly bool

	batchLength, batchSpan int64
	// forced releases empty batches too, and eager starts the first at time zero.
	forced, eager bool
}

type uniqueness struct {
	keys []scalar.Expr
	// first keeps the row that is there, where otherwise the new one replaces it.
	first bool
}

func (v *views) isBatch() bool { return v.batchLength > 0 || v.batchSpan > 0 }

func (v *views) evicts() bool {
	for _, u := range v.unique {
		if !u.first {
			return true
		}
	}
	return v.length > 0 || v.span > 0 || v.stampSpan > 0 || v.isBatch()
}

func (s *source) compileViews(written []*ast.View) (v views) {
	for i, view := range written {
		if view.Kind == ast.GroupWin && (i > 0 || len(written) == 1) {
			s.st.refuse(view, "groupwin must come first, and be followed by the window that each group has")
		}
		if found := s.st.traced(func() { v.add(s.scope(), view) }); found.varies {
			s.st.refuse(view, "the arguments of %s may use only properties and constants", view.Kind)
		} else if view.Kind == ast.GroupWin {
			found.keep()
		}
		if v.isBatch() && (v.length > 0 || v.span > 0 || v.stampSpan > 0 || v.firstOnly) {
			s.st.refuse(view, "a batch window combines only with groupwin, unique and firstunique")
		}
	}
	return v
}

func (v *views) add(sc scope, view *ast.View) {
	args := view.Args
	takes := func(least, most int, what string) bool {
		if len(args) < least || len(args) > most {
			sc.st.refuse(view, "%s takes %s", view.Kind, what)
			return false
		}
		return true
	}
	tighten := func(limit *int64, to int64) { *limit = min(cmp.Or(*limit, to), to) }
	if v.isBatch() && strings.HasSuffix(string(view.Kind), "_batch") || v.stampSpan > 0 && view.Kind == ast.ExtTimed {
		sc.st.refuse(view, "a second window such as %s on one stream is not supported", view.Kind)
	}
	v.any = true
	switch view.Kind {
	case ast.KeepAll:
		takes(0, 0, "no arguments")
	case ast.FirstEvent:
		v.firstOnly = takes(0, 0, "no arguments")
	case ast.LastEvent:
		takes(0, 0, "no arguments")
		v.length = 1
	case ast.Length:
		if takes(1, 1, "a number of events") {
			tighten(&v.length, sc.fixedCount(args[0], 1))
		}
	case ast.Time:
		if takes(1, 1, "a length of time") {
			tighten(&v.span, sc.fixedSpan(args[0], 1))
		}
	case ast.ExtTimed:
		if takes(2, 2, "a timestamp and a length of time") {
			v.stamp, v.stampSpan = sc.timestamp(args[0]), sc.fixedSpan(args[1], 1)
		}
	case ast.LengthBatch:
		if takes(1, 1, "a number of events") {
			v.batchLength = sc.fixedCount(args[0], 1)
		}
	case ast.TimeBatch:
		if takes(1, 2, "a length of time, and perhaps keywords such as 'FORCE_UPDATE'") {
			v.batchSpan = sc.fixedSpan(args[0], 1)
			v.addKeywords(sc, args[1:])
		}
	case ast.TimeLengthBatch:
		if takes(2, 3, "a length of time, a number of events, and perhaps keywords such as 'FORCE_UPDATE'") {
			v.batchSpan, v.batchLength = sc.fixedSpan(args[0], 1), sc.fixedCount(args[1], 1)
			v.addKeywords(sc, args[2:])
		}
	case ast.Unique, ast.FirstUnique, ast.GroupWin:
		takes(1, len(args), "the properties that make up a key")
		if keys := sc.compileAll(args); view.Kind == ast.GroupWin {
			v.groupBy = keys
		} else {
			v.unique = append(v.unique, uniqueness{keys, view.Kind == ast.FirstUnique})
		}
	default:
		sc.st.refuse(view, "the window %s is not supported", view.Kind)
	}
}

// timestamp compiles a date, or a number of milliseconds.
func (sc scope) timestamp(e ast.Expr) scalar.Expr {
	x := sc.compile(e)
	if x.Type == scalar.Date || x.Type == scalar.Dynamic {
		return sc.st.checked(scalar.Cast(x, scalar.Date))
	}
	return sc.st.checked(x.As(scalar.Long))
}

func (v *views) addKeywords(sc scope, args []ast.Expr) {
	for _, arg := range args {
		text, ok := arg.(*ast.Literal)
		if !ok || text.Kind != ast.String {
			sc.st.refuse(arg, "a batch's reference point is not supported, only 'FORCE_UPDATE' and 'START_EAGER'")
			return
		}
		for word := range strings.SplitSeq(text.Text, ",") {
			switch word = strings.ToUpper(strings.TrimSpace(word)); word {
			case "FORCE_UPDATE":
				v.forced = true
			case "START_EAGER":
				v.forced, v.eager = true, true
			default:
				sc.st.refuse(arg, "%q is not a keyword of a batch; there are FORCE_UPDATE and START_EAGER", word)
			}
		}
	}
}

// newWindow returns the cheapest window that does all that is asked of s, which
// may be none.
func (s *source) newWindow() window {
	v := &s.views
	switch {
	case s.follows != nil && s.tabled, !s.isWindowed():
		return nil
	case s.follows != nil, s.isShared(), s.looksBack, v.isBatch(), v.stampSpan > 0, v.firstOnly, len(v.groupBy)+len(v.unique) > 0:
		return newLinkedWindow(s)
	case !v.evicts() && !s.keepsAll:
		return nil
	default:
		return newPackedWindow(s)
	}
}
