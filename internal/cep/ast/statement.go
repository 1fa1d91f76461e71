package ast

// A Statement is a *Select, *CreateSchema, *CreateVariable, *CreateWindow,
// *OnSet, *OnDelete, *OnUpdate, *OnSelect or *OnMerge.
type Statement interface {
	Node
	Header() *Head
}

// Head is what every statement starts with.
type Head struct {
	Pos
	Name string // from @Name('...'), or empty
}

// Header gives access to the head of any statement.
func (h *Head) Header() *Head { return h }

// A Select is a continuous query. What was not written is nil.
type Select struct {
	Head
	Into     *Into
	Rows     Rows // as in "select rstream"
	Distinct bool
	Columns  []Column
	From     []*Source // more than one is a join
	Match    *MatchRecognize
	Where    Expr
	GroupBy  []Expr
	Having   Expr
	Output   *Output
	OrderBy  []Order
	Limit    Expr
	Skip     Expr // the limit's offset
	Cadence  Cadence
}

// Cadence says when a query with aggregates or groups gives rows. With any but
// ByColumns, the rows of what leaves come first, and show the aggregates as they then are.
type Cadence uint8

// The cadences.
const (
	ByColumns   Cadence = iota // for each group that changes if only keys and aggregates are selected, else as EachEvent
	EachEvent                  // for each event
	LastOfGroup                // for the last event of each group, among those that enter or leave together
)

// Rows says which of a query's rows are meant.
type Rows uint8

// The rows that enter, those that leave, or both.
const (
	IStream Rows = iota
	RStream
	IRStream
)

// An Into is "insert Rows into Stream (Columns)".
type Into struct {
	Pos
	Rows    Rows
	Stream  Ident
	Columns []Ident
}

// A Column is an item of a select list. Expr may be a [*Star].
type Column struct {
	Pos
	Expr  Expr
	Alias Ident
	Text  string // the expression as written, which names a column that has no alias
}

// An Order is an item of "order by".
type Order struct {
	Expr       Expr
	Descending bool
}

// A Source is a stream or a pattern in a from clause, or a statement's trigger.
type Source struct {
	Pos
	Stream         Ident   // absent for a pattern
	Filter         Expr    // or nil; commas have become And
	Pattern        Pattern // or nil
	Views          []*View
	Alias          Ident
	Unidirectional bool
	Join           JoinKind // how it joins the sources before it
	On             Expr     // or nil
}

// JoinKind is a kind of join.
type JoinKind uint8

// The kinds of join. A comma is an InnerJoin with no condition.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
)

// ViewKind names a data window, without its namespace.
type ViewKind string

// The views. A parser refuses any other.
const (
	Time            ViewKind = "time"
	TimeBatch       ViewKind = "time_batch"
	Length          ViewKind = "length"
	LengthBatch     ViewKind = "length_batch"
	TimeLengthBatch ViewKind = "time_length_batch"
	ExtTimed        ViewKind = "ext_timed"
	KeepAll         ViewKind = "keepall"
	Unique          ViewKind = "unique"
	FirstUnique     ViewKind = "firstunique"
	GroupWin        ViewKind = "groupwin"
	LastEvent       ViewKind = "lastevent"
	FirstEvent      ViewKind = "firstevent"
)

// A View is a data window. Its arguments are not yet counted or checked. Where
// it wants a time, a bare number means seconds.
type View struct {
	Pos
	Kind ViewKind
	Args []Expr
}

// OutputKind says which rows a rate limit lets out.
type OutputKind uint8

// The kinds of rate limit.
const (
	OutputDefault OutputKind = iota
	OutputAll
	OutputFirst
	OutputLast
	OutputSnapshot
)

// An Output is "output after ... Kind every ...". It has at most one of each
// pair of fields, and at least one field in all.
type Output struct {
	Pos
	After       *Period
	AfterEvents Expr
	Kind        OutputKind
	Every       *Period
	EveryEvents Expr
	// OfRows makes it count and pick among the rows that the query gives, where
	// otherwise it goes by the events that enter and leave.
	OfRows bool
}

// A Field is a name and its type as written.
type Field struct{ Name, Type Ident }

// A CreateSchema declares a stream.
type CreateSchema struct {
	Head
	Stream Ident
	Fields []Field
	// Repeatable allows the stream to have been declared already, with the same fields.
	Repeatable bool
}

// A CreateVariable declares a variable.
type CreateVariable struct {
	Head
	Constant bool
	Type     Ident
	Variable Ident
	Value    Expr // or nil
}

// A CreateWindow declares a named window, by Fields or after the stream Like.
type CreateWindow struct {
	Head
	Window  Ident
	Views   []*View
	Fields  []Field
	Like    Ident
	Columns []Column // of "as select ... from Like"; nil means all
}

// An Assignment is "Target = Value".
type Assignment struct {
	Target *Ref
	Value  Expr
}

// An OnSet sets variables, in order.
type OnSet struct {
	Head
	Trigger *Source
	Set     []Assignment
}

// A Target is the rows of a named window that a trigger acts on.
type Target struct {
	Window Ident
	Alias  Ident
	Where  Expr // or nil
}

// An OnDelete removes rows from a named window.
type OnDelete struct {
	Head
	Trigger *Source
	Target  Target
}

// An OnUpdate changes rows of a named window.
type OnUpdate struct {
	Head
	Trigger *Source
	Target  Target
	Set     []Assignment
}

// An OnSelect queries a named window, which is the one source of Select and has
// only a name and an alias. Select has no Match or Output.
type OnSelect struct {
	Head
	Trigger *Source
	Select  *Select
	Delete  bool // "select and delete"
}

// An OnMerge takes, for each matched row or for the lack of any, the first
// clause that applies.
type OnMerge struct {
	Head
	Trigger *Source
	Target  Target
	Clauses []MergeClause
}

// A MergeClause is "when [not] matched and If then ... then ...".
type MergeClause struct {
	Pos
	Matched bool
	If      Expr // or nil
	Actions []MergeAction
}

// MergeKind is what a [MergeAction] does.
type MergeKind uint8

// The kinds of action. Only MergeInsert occurs in a clause that is not Matched.
const (
	MergeInsert MergeKind = iota
	MergeUpdate
	MergeDelete
)

// A MergeAction is one "then" of a [MergeClause].
type MergeAction struct {
	Pos
	Kind    MergeKind
	Into    Ident   // of an insert; absent means the window
	Names   []Ident // of an insert that lists its columns
	Columns []Column
	Set     []Assignment
	Where   Expr // or nil
}
