package eplparse_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/cep/ast"
	"github.com/tocsin/tocsin/internal/cep/eplparse"
)

var expressions = [][2]string{
	{"a or b and not c = 1", "(a or (b and (not (c = 1))))"},
	{"a - b - c * -d % 2", "((a - b) - ((c * (- d)) % 2))"},
	{"-(a + b) - -1", "((- (a + b)) - -1)"},
	{"a || b = c < d", "((a || b) = (c < d))"},
	{"a <> b AND a IS NOT NULL", "((a != b) and (a is not null))"},
	{"a & 1 | b", "((a & 1) | b)"},
	{"{-2147483648, 2147483648, 1l, 0x1F, 010, .5, 2., 1e3, 1.5F, 2d}", "Array{Items:[-2147483648, 2147483648L, 1L, 31, 10, 0.5d, 2d, 1000d, 1.5f, 2d]}"},
	{`"it's" || 'a\'\n\\ \d \u00e9\ud83d\ude00'`, `("it's" || "a'\n\\ \\d é😀")`},
	{"`select`.`a b`[2].from", "select.a b[2].from"},
	{"order + température + count + time", "(((order + température) + count) + time)"},
	{"a not between 1 and 2 and b", "(Between{X:a Low:1 High:2 Not:true} and b)"},
	{"a in (1:2]", "Between{X:a Low:1 High:2 OpenLow:true}"},
	{"a in [1:2)", "Between{X:a Low:1 High:2 OpenHigh:true}"},
	{"a not in (1, 2)", "In{X:a List:[1, 2] Not:true}"},
	{"a like 'x' escape '!'", `Like{X:a Pattern:"x" Escape:"!"}`},
	{"a not regexp b", "Regexp{X:a Pattern:b Not:true}"},
	{"case when ok then 1 else 2 end", "Case{Whens:[When{If:ok Then:1}] Else:2}"},
	{"case a when 1 then b when 2 then c end", "Case{Value:a Whens:[When{If:1 Then:b}, When{If:2 Then:c}]}"},
	{"cast(a as java.lang.Long)", "Cast{X:a Type:java.lang.Long}"},
	{"a.b.trim().length()", "Call{Receiver:Call{Receiver:a.b Name:trim} Name:length}"},
	{"count(distinct a) / count(*, all)", "(Call{Name:count Args:[a] Distinct:true} / Call{Name:count Args:[Star{}, all]})"},
	{"current_timestamp - 1day 2.5 sec", "(Call{Name:current_timestamp} - Period{Parts:[PeriodPart{Count:1 Unit:24h0m0s}, PeriodPart{Count:2.5d Unit:1s}]})"},
	{"a not in (select b from S)", "Subquery{Kind:3 X:a Select:Select{Columns:[Column{Expr:b}] From:[Source{Stream:S}]}}"},
}

func TestExpressions(t *testing.T) {
	for _, c := range expressions {
		if x, err := eplparse.ParseExpr(c[0]); err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got := outline(x); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

// Each of these is paired with a part of its outline.
var statements = [][2]string{
	{"\uFEFF// note\r\n@name('n') @Description('d') SeLeCt /* all */ * FROM Order;\r\n", "Select{Head:Head{Name:n} Columns:[Column{Expr:Star{}}] From:[Source{Stream:Order}]}"},
	{"insert rstream into O (x) select distinct a.*, b c from S", "Into:Into{Rows:1 Stream:O Columns:[x]} Distinct:true Columns:[Column{Expr:Star{Of:a}}, Column{Expr:b Alias:c}]"},
	{"select * from S(a, b)#unique(k)#KeepAll.win:time(n sec) s", "Filter:(a and b) Views:[View{Kind:unique Args:[k]}, View{Kind:keepall}, View{Kind:time Args:[Period{Parts:[PeriodPart{Count:n Unit:1s}]}]}] Alias:s"},
	{"select * from A unidirectional left outer join B on x, C", "[Source{Stream:A Unidirectional:true}, Source{Stream:B Join:1 On:x}, Source{Stream:C}]"},
	{"select * from S where a group by b having c order by d desc, e asc limit 1, 2", "Where:a GroupBy:[b] Having:c OrderBy:[Order{Expr:d Descending:true}, Order{Expr:e}] Limit:2 Skip:1"},
	{"select * from S output after 2 events last every 3 events limit 1 offset 2", "Output:Output{AfterEvents:2 Kind:3 EveryEvents:3} Limit:1 Skip:2"},
	{"create CONSTANT variable int n = 1", "CreateVariable{Constant:true Type:int Variable:n Value:1}"},
	{"create schema S as (a int)", "CreateSchema{Stream:S Fields:[Field{Name:a Type:int}]}"},
	{"create window W#keepall as select a from S", "CreateWindow{Window:W Views:[View{Kind:keepall}] Like:S Columns:[Column{Expr:a}]}"},
	{"on S set a = b = 1", "OnSet{Trigger:Source{Stream:S} Set:[Assignment{Target:a Value:(b = 1)}]}"},
	{"on S s delete from W w where x", "OnDelete{Trigger:Source{Stream:S Alias:s} Target:Target{Window:W Alias:w Where:x}}"},
	{"on S update W set a = 1 where x", "Target:Target{Window:W Where:x} Set:[Assignment{Target:a Value:1}]"},
	{"on S select and delete a from W", "From:[Source{Stream:W}]} Delete:true"},
	{
		"on S merge W where x when matched and y then delete where z then insert into O select a when not matched then insert select *",
		"[MergeClause{Matched:true If:y Actions:[MergeAction{Kind:2 Where:z}, MergeAction{Into:O Columns:[Column{Expr:a}]}]}, MergeClause{Actions:",
	},
	{
		"select * from pattern [every a=A -> B or C and not D where timer:within(1)]",
		"FollowedBy{Steps:[Every{X:Filter{Tag:a Stream:A}}, AnyOf{Parts:[Filter{Stream:B}, AllOf{Parts:[Filter{Stream:C}, Absent{X:Within{X:Filter{Stream:D} Limit:1}}]}]}]}",
	},
	{"select * from pattern [timer:interval(a[0].wait sec)]", "PeriodPart{Count:a[0].wait Unit:1s}"},
	{"select * from pattern [[2:] A until B while (x)]", "Repeat{X:Filter{Stream:A} Min:2 Until:While{X:Filter{Stream:B} Holds:x}}"},
	{"select * from pattern [every-distinct(k, 1 min) [2] A]", "Every{X:Repeat{X:Filter{Stream:A} Min:2 Max:2} Distinct:[k] Expiry:Period"},
	{"select * from pattern [timer:at(*/5, [1, 3:4], last, *, *, 'UTC')]", "Any:true Step:5}]}, CronField{Ranges:[CronRange{From:1 To:1 Step:1}, CronRange{From:3 To:4 Step:1}]}"},
	{
		"select * from S match_recognize (measures A.x as x all matches after match skip to next row pattern (A+? B{2,}) define A as y)",
		"[RowPattern{Variable:A Min:1 Max:-1 Reluctant:true}, RowPattern{Variable:B Min:2 Max:-1}]",
	},
}

func TestStatements(t *testing.T) {
	for _, c := range statements {
		if s, err := eplparse.Parse(c[0]); err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got := outline(s); !strings.Contains(got, c[1]) {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestColumnKeepsItsText(t *testing.T) {
	s, err := eplparse.Parse("select  avg( a )  as b from S")
	if err != nil {
		t.Fatal(err)
	}
	if got := s.(*ast.Select).Columns[0].Text; got != "avg( a )" {
		t.Errorf("got %q", got)
	}
}

// The error is wanted at the ‸.
var mistakes = [][2]string{
	{"‸", `the statement ends too soon: want "select", "insert", "create" or "on"`},
	{"select a from‸ \n", "the statement ends too soon: want the name of a stream"},
	{"select a, ‸from S", `unexpected "from": want a value`},
	{"select a form ‸S", `unexpected "S": want "," or "from"`},
	{"select a from S; ‸select", "a second statement starts here; give each one by itself"},
	{"select a from S where a ‸== 1", `EPL has no "=="; write "="`},
	{"select a ‸&& b", `EPL has no "&&"; write "and"`},
	{"select ‸“a”", "“ is a typographic quote; write a straight one"},
	{"select ‸'a from S", "this text is never closed"},
	{`select '‸\u12' from S`, `want four hexadecimal digits after \u`},
	{"select ‸/* a", "this comment is never closed"},
	{"select ‸`a", "want a name between two backquotes"},
	{"select ‸9223372036854775808", "9223372036854775808 is not a number that its type can hold"},
	{"select * from S#time(5 ‸s)", `unexpected "s": want a unit of time (msec, sec, min, hour, day or week), "," or ")"`},
	{"select * from S#time(1 ‸month)", "a period in months or years is not supported; give it in days"},
	{"select * from S.‸win:lengt(1)", `the view win:lengt is not supported; did you mean "win:length"?`},
	{"select * from S#‸rank(a, 1)", "the view rank is not supported"},
	{"select * from a.‸b", "want a view such as win:time(10 sec) after the dot; a stream's name that holds dots goes in backquotes"},
	{"select * from S output last every 5‸", `the statement ends too soon: want "events" or a unit of time, such as "sec"`},
	{"select * from S output last ‸at (1)", "output at is not supported"},
	{"select * from S group by ‸rollup(a)", "group by rollup is not supported"},
	{"select * from ‸sql:db ['x']", "a database query is not supported"},
	{"select * from S‸[items]", "contained-event selection is not supported"},
	{"select a from S where a = ‸?", "a substitution parameter is not supported"},
	{"select a.where(x ‸=> x) from S", "a lambda expression is not supported"},
	{"select a > ‸all (select b from T) from S", "a comparison with all is not supported"},
	{"select (select a from S‸, T) from U", "a join in a subquery is not supported"},
	{"‸context C select * from S", "a context is not supported"},
	{"create ‸table T (a int)", "create table is not supported"},
	{"create schema S (a int‸[])", "an array type is not supported"},
	{"@‸Priority(1) select * from S", "the annotation @Priority is not supported"},
	{"on S ‸insert into A select * where x", "splitting a stream with on ... insert is not supported"},
	{"on S merge W when not matched then ‸delete", `unexpected "delete": want "insert", since no row was matched`},
	{"select * from pattern [A ‸-[2]> B]", "a followed-by with a limit is not supported"},
	{"select * from pattern [‸timer:schedule(x)]", "the observer timer:schedule is not supported"},
	{"select * from pattern [A -> ‸timer:within(1)]", `timer:within goes after "where"; to wait, write timer:interval`},
	{"select * from pattern [every ‸not A]", `put this "not" and what follows it in parentheses`},
	{"select * from pattern [A where ‸x > 1]", `unexpected "x": want timer:within or timer:withinmax`},
	{"select * from S match_recognize (measures a as a pattern (‸A{3,2}))", "the most repeats must be at least 1, and no fewer than the least"},
	{"‸" + strings.Repeat(" ", 1<<20), "the statement is 1048576 bytes long; the limit is 262144"},
	{"select " + strings.Repeat("(", 101) + "‸((", "the statement is nested more than 100 deep"},
	{"select " + strings.Repeat("not ", 100) + "‸not a", "the statement is nested more than 100 deep"},
	{"select * from pattern [" + strings.Repeat("(", 101) + "‸(", "the statement is nested more than 100 deep"},
	{"select " + strings.Repeat("a+", 1001) + "‸a", "more than 1000 parts in a row"},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		before, after, _ := strings.Cut(c[0], "‸")
		_, err := eplparse.Parse(before + after)
		got, ok := errors.AsType[*ast.Error](err)
		if !ok {
			t.Errorf("%.80s: got %v, want an *ast.Error", c[0], err)
		} else if got.Cause != c[1] || got.Offset() != len(before) {
			t.Errorf("%.80s\n got %d: %s\nwant %d: %s", c[0], got.Offset(), got.Cause, len(before), c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range expressions {
		f.Add("select " + c[0] + " from S")
	}
	for _, c := range statements {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := eplparse.Parse(text)
		if err != nil {
			if e, ok := errors.AsType[*ast.Error](err); !ok || e.Offset() < 0 || e.Offset() > len(text) {
				t.Fatalf("%#v does not point into the text", err)
			}
			return
		}
		again, err := eplparse.Parse("/* moved */" + text)
		if err != nil || outline(again) != outline(s) {
			t.Fatalf("a comment changes the statement: %v", err)
		}
	})
}
