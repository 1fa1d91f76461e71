package ast

import "time"

// An Expr is an expression: a pointer to one of the types in this file.
// Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// LiteralKind is the type that a literal's spelling gives it.
type LiteralKind uint8

// The kinds of literal. A whole number too large for 32 bits is a Long.
const (
	Null LiteralKind = iota
	Bool
	Int
	Long
	Float
	Double
	String
)

// A Literal is a constant. A minus sign before a number is part of it.
type Literal struct {
	Pos
	Kind  LiteralKind
	Bool  bool
	Int   int64   // of an Int or a Long
	Float float64 // of a Float or a Double
	Text  string  // of a String, its escapes resolved
}

// A Period is a length of time, such as "1 min 30 sec": the sum of its parts.
type Period struct {
	Pos
	Parts []PeriodPart
}

// A PeriodPart is a number of units. Count is a literal or a reference.
type PeriodPart struct {
	Count Expr
	Unit  time.Duration
}

// A Ref names a property, a variable, a stream or a tag, and perhaps a way into
// it: "a", "R.r.shutter", "x[0].host". A key, as in "m('k')" after a dot, is a [Call].
type Ref struct {
	Pos
	Path []Step // never empty, and the first has a Name
}

// A Step is a name or, when IsIndex is set, a position in an array.
type Step struct {
	Pos
	Name    string
	Index   int
	IsIndex bool
}

// A Star is "*" or "stream.*", in a select list or as an argument.
type Star struct {
	Pos
	Of *Ref // nil for a bare star
}

// Op is an operator, in its usual spelling.
type Op string

// The operators. "x is null" is a [Binary] of Is with a Null literal.
const (
	Or        Op = "or"
	And       Op = "and"
	Not       Op = "not"
	Equal     Op = "="
	NotEqual  Op = "!="
	Is        Op = "is"
	IsNot     Op = "is not"
	Less      Op = "<"
	LessEq    Op = "<="
	Greater   Op = ">"
	GreaterEq Op = ">="
	Concat    Op = "||"
	Add       Op = "+"
	Sub       Op = "-" // also negation
	Mul       Op = "*"
	Div       Op = "/"
	Mod       Op = "%"
	BitAnd    Op = "&"
	BitOr     Op = "|"
	BitXor    Op = "^"
)

// A Unary is Not or Sub applied to X.
type Unary struct {
	Pos
	Op Op
	X  Expr
}

// A Binary is "X Op Y".
type Binary struct {
	Pos
	Op   Op
	X, Y Expr
	// Siddhi asks for that language's arithmetic: the result has the type of the wider
	// operand, even in a division, and a divisor of zero gives null.
	Siddhi bool
}

// A Between is "X between Low and High", or a range such as "X in [Low:High)".
type Between struct {
	Pos
	X, Low, High      Expr
	Not               bool
	OpenLow, OpenHigh bool // that end is left out
}

// An In is "X in (List)". For a subquery, see [Subquery].
type In struct {
	Pos
	X    Expr
	List []Expr
	Not  bool
}

// A Like is "X like Pattern escape Escape".
type Like struct {
	Pos
	X, Pattern Expr
	Escape     Expr // or nil
	Not        bool
}

// A Regexp is "X regexp Pattern".
type Regexp struct {
	Pos
	X, Pattern Expr
	Not        bool
}

// A Case is "case Value when ... then ... else Else end".
type Case struct {
	Pos
	Value Expr // nil when each When is a condition
	Whens []When
	Else  Expr // or nil
}

// A When is one arm of a [Case].
type When struct{ If, Then Expr }

// A Cast is "cast(X, Type)". Type is as written, such as "String" or "java.lang.Long".
type Cast struct {
	Pos
	X    Expr
	Type Ident
}

// A Call is a function, an aggregate, prev or prior, or a method of Receiver.
// "Math.abs(x)" has the Receiver "Math", and "current_timestamp" is a Call with
// or without its parentheses.
type Call struct {
	Pos
	Receiver Expr   // or nil
	Name     string // as written: functions ignore letter case, methods do not
	Args     []Expr // "count(*)" has a Star
	Distinct bool
}

// An Array is "{a, b}".
type Array struct {
	Pos
	Items []Expr
}

// SubqueryKind is what is asked of a subquery's rows.
type SubqueryKind uint8

// The kinds of subquery.
const (
	SubqueryValue  SubqueryKind = iota // (select ...)
	SubqueryExists                     // exists (select ...)
	SubqueryIn                         // X in (select ...)
	SubqueryNotIn                      // X not in (select ...)
)

// A Subquery is a query within an expression. Its Select has columns, one
// source, and perhaps Distinct, Where, GroupBy and Having.
type Subquery struct {
	Pos
	Kind   SubqueryKind
	X      Expr // of SubqueryIn and SubqueryNotIn
	Select *Select
}

func (*Literal) expr()  {}
func (*Period) expr()   {}
func (*Ref) expr()      {}
func (*Star) expr()     {}
func (*Unary) expr()    {}
func (*Binary) expr()   {}
func (*Between) expr()  {}
func (*In) expr()       {}
func (*Like) expr()     {}
func (*Regexp) expr()   {}
func (*Case) expr()     {}
func (*Cast) expr()     {}
func (*Call) expr()     {}
func (*Array) expr()    {}
func (*Subquery) expr() {}
