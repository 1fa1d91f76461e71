package main

// A rule lists what a symbol may become: branches hold deeper expressions, and leaves end them.
type rule struct{ leaves, branches []string }

var strays = []string{"this.z", "this.absent", "this.s", "this.n", "this.b", "this.o", "this.words"}

// The grammar stays clear of the differences that docs/bloblang.md lists. In it, § is a lambda's name.
var grammar = map[string]rule{
	"text":   {leaves: []string{`"high"`, `"Disk Full"`, `" a,b,,c "`, `""`, `"12"`, `"true"`, `"say \"hi\"\n"`, `"a/b c?d=e"`, `"a"`}},
	"digits": {leaves: []string{"0", "1", "2", "3", "7", "12", "-1", "-4", "1.5", "0.25"}},
	"index":  {leaves: []string{"0", "1", "2", "5", "-1", "-2", "-9"}},
	"end":    {leaves: []string{"0", "1", "2", "5"}}, // Bento panics on a slice that ends before it starts
	"span":   {leaves: []string{"0, 1", "1, 3", "2, 50", "0, -1", "1, -2", "-2, -1", "-9, 2", "7, 9", "3, 0"}},
	"truth":  {leaves: []string{"true", "false"}},
	"time":   {leaves: []string{`"2030-01-31T09:05:00Z"`, `"2024-02-29T23:59:59.25+02:00"`, "1700000000", "86400.5"}},
	"path":   {leaves: []string{`"k"`, `"in.n"`, `"in.list.1"`, `"o.k"`, `"a~1b"`, `"a.b"`, `"z"`, `"words.0"`, `"absent"`}},
	"target": {leaves: []string{"root.a", "root.b", "root.o.k", "root.o.in.n", "root.a.b.c", `root."x.y"`, "out", "out.deep", "root.words.1", "root.s"}},
	"order":  {leaves: []string{"==", "!=", "<", "<=", ">", ">="}},
	"scalar": {branches: []string{"<string>", "<number>", "<bool>"}},
	"any": {branches: []string{
		"<string>", "<string>", "<number>", "<bool>", "<strings>", "<numbers>", "<array>", "<object>", "<object>",
		"if <bool> { <scalar> }", "if <bool> { deleted() } else { <scalar> }", "<object>.get(<path>)", "json(<path>)",
		"match (<string>) { \"high\" => 1, \"a\" => deleted(), this.length() > 4 => this }", "this.absent.deeper", "this.items.1.id",
		"match {\n  <bool> => <string>\n  <bool> => <number> # why\n}", `this."a.b"`, "this.a.b", "<array>.index(<index>)", "this.o.(absent | k)",
	}},
	"string": {
		leaves: []string{"<text>", "this.s", "this.t", "s", "this.o.k", `json("t")`, "this.words.0", `"""two "x"\n"""`},
		branches: []string{
			"<string>.uppercase()", "<string>.lowercase()", "<string>.capitalize()", "<string>.trim()", `<string>.trim("a ")`,
			"<string>.reverse()", "<string>.quote()", "<string>.quote().unquote()", "(<string> + <string>)",
			"<string>.replace_all(<text>, <string>)", `<string>.replace_all(old: "a", new: "b")`, `<string>.trim_prefix("hi")`,
			`<string>.trim_suffix("ll")`, "<string>.slice(<index>)", "<string>.slice(<span>)", "this.s[<index>:]", `"Ünï çødé"[:<end>].uppercase().length().string()`,
			"this.t[<index>]", `<string>.re_replace_all("([a-h])(.)", "$2-$1")`, "<string>.escape_url_query()",
			"<string>.unescape_url_query()", "<string>.escape_html().unescape_html()", "<scalar>.string()", "<object>.string()",
			"<array>.string()", "<scalar>.type()", "<object>.type()", `<strings>.join(", ")`, "<strings>.join()",
			`"%s: %v %v".format(<scalar>.string(), this.n, <truth>)`, `"%5s|%-6s|%q 100%%".format(<text>, this.t.string(), <text>)`,
			`"%03d %.2f %t".format(<string>.length(), <number>.number(), <truth>)`, "(this.absent | <string>)", "<string>.or(<text>)",
			"<string>.catch(<text>)", `throw("no").catch(§ -> <string>)`, "<string>.not_empty()", "<string>.not_null()",
			"if <bool> { <string> } else if <bool> { <string> } else { <string> }", `match (<number>) { 1 => "one", this > 2 => "big", _ => "other" }`,
			"this.ts.ts_format()", `this.ts.ts_format("Jan 2 15:04", "Asia/Tokyo")`, `(<time>).ts_format(tz: "UTC")`,
			`"31/01/2030".ts_parse("02/01/2006").ts_format("2006-01-02")`, `this.ts.ts_round("1h".parse_duration()).ts_tz("UTC").string()`,
			"<string>.(§ -> § + §)", "content().string()",
		},
	},
	"number": {
		leaves: []string{"(<digits>)", "this.n", "this.m", "this.f", "this.o.in.n", "this.counts.2"},
		branches: []string{
			"(<number> + <number>)", "(<number> - <number> * <number>)", "(<number> / <number> + 0)", "(<number> % <number>)",
			"(-this.n + <number>)", "(this.absent | <number> * 2)", "(2 * this.z | <number>)", "<number>.abs()", "<number>.round()", "<number>.floor()",
			"<number>.ceil()", "<string>.length()", "<array>.length()", "<object>.length()", "<string>.number()", "<string>.number(5)",
			"<string>.index_of(<text>)", "<numbers>.sum()", "<numbers>.min()", "<numbers>.max()", "<number>.catch(0)",
			"<number>.round().int64()", "(this.ts.ts_unix() % 1000)", "((<time>).ts_unix_milli() % 1000)", "(this.ts.ts_sub(<time>) % 7)",
		},
	},
	"bool": {
		leaves: []string{"<truth>", "this.b", "this.items.0.on"},
		branches: []string{
			"(<number> <order> <number>)", "(<string> <order> <string>)", "(<scalar> == <scalar>)", "(<object> == <object>)",
			"(<array> != <array>)", "(<bool> && <bool>)", "(<bool> || <bool> && <bool>)", "(!<bool>)", "<bool>.not()", "(this.z == null)",
			"<string>.contains(<string>)", "<strings>.contains(<string>)", "<numbers>.contains(<number>)", "<object>.contains(<scalar>)",
			"<string>.has_prefix(<text>)", "<string>.has_suffix(<string>)", `<string>.re_match("^[a-z]+$")`, "<object>.exists(<path>)",
			"this.exists(<path>)", "<numbers>.any(§ -> § > <number>)", "<strings>.all(this.length() > 1)", "<scalar>.bool()", "<string>.bool(false)",
		},
	},
	"strings": {
		leaves: []string{"this.words", `["high", "a"]`},
		branches: []string{
			"[<string>, <string>]", "<string>.split(<text>)", `<string>.split(",")`, "<object>.keys()", "<strings>.sort()", "<strings>.unique()",
			"<strings>.map_each(§ -> § + <string>)", "<strings>.map_each(this.uppercase())", `<strings>.filter(§ -> § != "a")`,
			`<string>.re_find_all("[a-z]+")`, "<strings>.append(<string>)", "<strings>.sort_by(§ -> §.length())", "<strings>.unique(§ -> §.length())",
		},
	},
	"numbers": {
		leaves: []string{"this.counts", "[3, 1, 2]", "[1].filter(false)"},
		branches: []string{
			"[<number>, <number>, if <bool> { 1 }]", "this.items.map_each(§ -> §.id)", "<numbers>.sort()", "<numbers>.sort(§ -> §.left > §.right)",
			"<numbers>.map_each(§ -> if § > 1 { § * <number> } else if § < 0 { deleted() })", "<numbers>.filter(this > 1)",
			"<numbers>.slice(<span>)", "this.counts[<index>:]", "this.counts[:<end>]", "this.counts[1:3]", "<numbers>.unique()",
		},
	},
	"array": {
		leaves: []string{"this.items", "this.o.in.list"},
		branches: []string{
			"<strings>", "<numbers>", "[<scalar>, <object>, null, deleted()]", "<array>.flatten()", "[1].merge(<numbers>).split(0)", "<array>.enumerated()", "[<scalar>].merge(<array>)",
			"this.items.filter(§ -> §.on)", "<object>.key_values().sort_by(§ -> §.key)", "<object>.values().map_each(this.string()).sort()",
		},
	},
	"object": {
		leaves: []string{"this.o", "this.o.in", "{}", `{"k": 1, "in": {"n": [2]}}`},
		branches: []string{
			`{"k": <scalar>, "in": <object>}`, "{\n  (<string>): <scalar>,\n  \"gone\": deleted(),\n}", "<object>.without(<path>, <path>)",
			`this.without("items", "words", "counts", "o.in")`,
			// Bento changes the objects inside the target of a merge, so it is given a copy.
			"<object>.string().parse_json().merge(<object>)", "<object>.string().parse_json().assign(<object>)",
			`<object>.map_each(§ -> §.value.type() + §.key)`, `<object>.filter(§ -> §.key != "k")`, "<object>.string().parse_json()",
		},
	},
	"statement": {branches: []string{
		"<assignment>", "<assignment>", "<assignment>", "<assignment> # a comment", "root = this.without(\"items\", \"counts\")", "root = <object>",
		"if <bool> {\n  <assignment>\n}", "if <bool> { <assignment> } else if <bool> { root = deleted() } else {\n  <assignment>\n  <assignment>\n}",
		"root = if <bool> { this } else { deleted() }", "let x = <any>",
	}},
	"assignment": {branches: []string{"<target> = <any>", "<target> = <any>", "<target> = $x", "<target> = deleted()", "<target> = root.a", "<target> = root.o.k | 1"}},
}
