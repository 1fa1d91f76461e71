package ast

// A Pattern is an event pattern: a *Filter, *Interval, *At, *Every, *FollowedBy,
// *AllOf, *AnyOf, *Absent, *Within, *While or *Repeat.
// Where one wants a time, a bare number means seconds.
type Pattern interface {
	Node
	pattern()
}

// A Filter is "Tag=Stream(Where)".
type Filter struct {
	Pos
	Tag    Ident
	Stream Ident
	Where  Expr // or nil; commas have become And
}

// An Interval is "timer:interval(After)".
type Interval struct {
	Pos
	After Expr
}

// An At is "timer:at(minutes, hours, days of the month, months, days of the
// week, seconds, zone)". The last two are optional.
type At struct {
	Pos
	Fields []CronField // five or six
	Zone   Ident
}

// A CronField is the union of its ranges.
type CronField struct {
	Pos
	Ranges []CronRange
}

// A CronRange is "*", "*/Step", "From", "From:To" or "last".
type CronRange struct {
	Pos
	Any      bool
	Last     bool
	From, To int
	Step     int // at least 1
}

// An Every is "every X" or "every-distinct(Distinct, Expiry) X".
type Every struct {
	Pos
	X        Pattern
	Distinct []Expr
	Expiry   *Period // or nil
}

// A FollowedBy is "a -> b -> ...".
type FollowedBy struct {
	Pos
	Steps []Pattern
}

// An AllOf is "a and b and ...".
type AllOf struct {
	Pos
	Parts []Pattern
}

// An AnyOf is "a or b or ...".
type AnyOf struct {
	Pos
	Parts []Pattern
}

// An Absent is "not X".
type Absent struct {
	Pos
	X Pattern
}

// A Within is "X where timer:within(Limit)" or "timer:withinmax(Limit, Max)".
type Within struct {
	Pos
	X     Pattern
	Limit Expr
	Max   Expr // or nil
}

// A While is "X while (Holds)".
type While struct {
	Pos
	X     Pattern
	Holds Expr
}

// A Repeat is "[Min:Max] X until Until". Any of the three may be nil, and "[n]"
// sets both bounds.
type Repeat struct {
	Pos
	X        Pattern
	Min, Max Expr
	Until    Pattern
}

func (*Filter) pattern()     {}
func (*Interval) pattern()   {}
func (*At) pattern()         {}
func (*Every) pattern()      {}
func (*FollowedBy) pattern() {}
func (*AllOf) pattern()      {}
func (*AnyOf) pattern()      {}
func (*Absent) pattern()     {}
func (*Within) pattern()     {}
func (*While) pattern()      {}
func (*Repeat) pattern()     {}

// A MatchRecognize finds runs of consecutive rows of a query's one source.
type MatchRecognize struct {
	Pos
	PartitionBy []Expr
	Measures    []Column
	AllMatches  bool
	Skip        SkipKind
	Pattern     *RowPattern
	Interval    *Period // or nil
	Defines     []Define
}

// SkipKind says where matching resumes after a match.
type SkipKind uint8

// The places to resume at.
const (
	SkipPastLastRow SkipKind = iota
	SkipToNextRow
	SkipToCurrentRow
)

// A RowPattern is a variable, a sequence or a choice, repeated Min to Max times.
type RowPattern struct {
	Pos
	Variable  string
	Sequence  []*RowPattern
	Choice    []*RowPattern
	Min, Max  int // Max may be Unbounded
	Reluctant bool
}

// Unbounded is the Max of "*" and "+".
const Unbounded = -1

// A Define is "Variable as Holds".
type Define struct {
	Variable Ident
	Holds    Expr
}
