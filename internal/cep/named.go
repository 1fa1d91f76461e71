package cep

import (
	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/flow"
)

// A namedWindow is a window that statements share. Its rows are the state of the
// statement that creates it, and start with the fields of its stream.
type namedWindow struct {
	stream *stream
	// inflow carries what is inserted, and stream what the window then takes in.
	inflow *stream
	source *source
	// followers hear at once of each row that enters or leaves.
	followers []*source
}

func (st *statement) createWindow(tree *ast.CreateWindow) {
	fields := st.fields(tree.Window, tree.Fields)
	if tree.Like.Name != "" {
		fields = st.fieldsLike(tree)
	}
	if len(tree.Views) == 0 {
		st.refuse(tree.Window, "say which rows the window keeps, as in %s.win:keepall()", tree.Window.Name)
	}
	if len(fields) == 0 {
		st.refuse(tree.Window, "a named window needs declared properties; list them, as in (id string, level double)")
	}
	w := &namedWindow{stream: st.create(tree.Window, fields), inflow: newStream(tree.Window.Name, fields)}
	w.inflow.isInflow = true
	s := &source{st: st, stream: w.stream.name, tap: st.newTap(w.inflow, false), next: w.change}
	w.source, s.layout = s, s.tap
	s.takeFields()
	s.tap.subscribe(s.arrive)
	s.open(tree.Views)
	st.use(w.stream)
	w.stream.window, w.stream.written = w, true
}

func (st *statement) fieldsLike(tree *ast.CreateWindow) []Field {
	like, err := st.net.find(tree.Like.Name, nil)
	if st.ok(err); like == nil {
		st.refuse(tree.Like, "there is no declared stream %q%s", tree.Like.Name, st.net.suggest(tree.Like.Name, func(*stream) bool { return true }))
		return nil
	}
	columns := tree.Columns
	if columns == nil {
		columns = []ast.Column{{Expr: &ast.Star{Pos: tree.Like.Pos}}}
	}
	for _, column := range columns {
		if !isPlain(column.Expr) {
			st.refuse(column, "only properties and constants can give a window its columns")
			return nil
		}
	}
	model := &source{st: st, stream: like.name, layout: st.newTap(like, false)}
	sel := model.scope().selectList(columns, nil, []*source{model})
	return sel.fields()
}

// takeFields makes the first columns of s those of its stream.
func (s *source) takeFields() {
	for _, name := range s.tap.stream.fieldNames() {
		s.column([]ast.Step{{Name: name}})
	}
}

func (w *namedWindow) store() *linkedWindow { return w.source.window.(*linkedWindow) }

// lead makes s follow the window, starting with the rows that it has then.
func (w *namedWindow) lead(s *source) {
	s.follows, w.followers = w, append(w.followers, s)
	s.st.starters = append(s.st.starters, func() {
		var held []item
		for p := range w.store().inOrder.All() {
			if p.batch != nil {
				held = append(held, p.released...)
			}
		}
		if !w.source.views.isBatch() {
			for it := range w.store().rows() {
				held = append(held, it)
			}
		}
		// Those rows are not news, so they count and give no output.
		s.st.preloading = true
		w.tell(s, held, nil)
		s.st.settle()
		s.st.preloading = false
	})
}

func (w *namedWindow) change(entered, left []item, _ bool) {
	st := w.source.st
	for _, it := range entered {
		st.net.send(st, w.stream, it.row[:len(w.stream.fields)])
	}
	for i, s := range w.followers {
		if !s.st.started {
			continue
		}
		w.tell(s, entered, left)
		if i+1 == len(w.followers) || w.followers[i+1].st != s.st {
			s.st.settle()
		}
	}
}

func (w *namedWindow) tell(s *source, entered, left []item) {
	var passed []item
	for _, it := range entered {
		if w.stream.row = it.row; s.passes(s.tap.project()) {
			passed = append(passed, item{it.id, append(flow.Row{}, s.row...)})
		}
	}
	if s.tabled {
		s.next(passed, left, false)
		return
	}
	own := s.window.(*linkedWindow)
	for _, it := range passed {
		own.insert(it)
	}
	for _, it := range left {
		own.remove(it.id)
	}
	own.flush(false)
}

// An edit is a change to a named window. An update removes a row and adds another.
type edit struct {
	removed           []uint64
	updated, inserted []flow.Row
}

func (w *namedWindow) apply(change edit) {
	s, store := w.source, w.store()
	for _, id := range change.removed {
		store.remove(id)
	}
	if len(change.inserted) > 0 && !s.st.hasRoom() {
		change.inserted = nil
	}
	for _, w.inflow.row = range append(change.updated, change.inserted...) {
		s.serial++
		store.insert(item{s.serial, s.tap.project()})
	}
	store.flush(false)
}
