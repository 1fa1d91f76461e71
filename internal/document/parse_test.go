package document_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/document"
)

func parse(t testing.TB, text string) *document.Node {
	t.Helper()
	n, err := document.Parse("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func wantJSON(t *testing.T, n *document.Node, want string) {
	t.Helper()
	if got := string(n.AppendJSON(nil)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantError(t *testing.T, err error, lines ...string) {
	t.Helper()
	if want := strings.Join(lines, "\n"); err == nil || err.Error() != want {
		t.Errorf("got error:\n%v\nwant:\n%s", err, want)
	}
}

func TestParse(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: é\r\n")
	for name, c := range map[string]struct{ text, want string }{
		"order and digits": {"z: 1755792791.0146933\na: 18446744073709551617\nm: 1.10", `{"z":1755792791.0146933,"a":18446744073709551617,"m":1.10}`},
		"not numbers":      {"[007, +49, 0x1F, '1', !!str 2, 2024-01-02, no]", `["007","+49","0x1F","1","2","2024-01-02","no"]`},
		"null and bool":    {"a:\nb: ~\nc: True", `{"a":null,"b":null,"c":true}`},
		"empty":            {"# nothing\n", `null`},
		"markers":          {"---\na: 1\n---\n", `{"a":1}`},
		"mark and CRLF":    {"\ufeffa: |\r\n  x\r\n\r\nb: 1\r\n", `{"a":"x\n","b":1}`},
		"UTF-16":           {utf16, `{"a":"é"}`},
		"JSON":             {"\ufeff{\n\t\"a\": [\"\\ud83d\\ude00\\/\", 1e400, null]\n}", `{"a":["😀/",1e400,null]}`},
		"merges":           {"a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}", `{"a":{"x":1,"y":1},"b":{"y":2,"z":2},"c":{"y":1,"z":2,"x":3}}`},
	} {
		t.Run(name, func(t *testing.T) { wantJSON(t, parse(t, c.text), c.want) })
	}
}

func TestParseMistakes(t *testing.T) {
	bomb := []string{"a0: &a0 [x]"}
	for i := range 30 {
		bomb = append(bomb, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]", i+1, i))
	}
	nest := func(inner string) string { return strings.Repeat("[", 60) + inner + strings.Repeat("]", 60) }
	for name, c := range map[string]struct{ text, want string }{
		"repeat":         {"a:\n  b: 1\n  b: 2", "f:3:3: a.b: is repeated; it is first set on line 2"},
		"repeat in JSON": {`{"é": [{"b": 1, "b": 2}]}`, "f:1:17: é[0].b: is repeated; it is first set on line 1"},
		"syntax":         {"a: b: c", "f:1:5: this is not YAML: mapping values are not allowed in this context; check the indentation, and put text that holds \": \" in quotes"},
		"tab":            {"a:\n\tb: 1", "f:2:1: YAML is indented with spaces, and this is a tab"},
		"fence":          {"```yaml\na: 1\n```", "f:1:1: this is a Markdown code fence; remove it"},
		"heading":        {"// note\n{\n  \"a\": 1\n}", `f:1:1: a comment starts with "#"`},
		"comment":        {"{\n  // note\n  \"a\": {\"b\": 1}\n}", `f:2:3: a comment starts with "#"`},
		"no-break space": {"a:\n  b:\u00a01\n  c: 2", "f:2:5: a no-break space (U+00A0) is not a space to YAML; type a plain one"},
		"no-break alone": {"a:\n  b:\u00a01", "f:2:3: a: a no-break space (U+00A0) is not a space to YAML; type a plain one"},
		"typographic":    {"a: “secret”", `f:1:4: a: typographic quotes are not quotes here; type straight ones ("), around these if they belong to the text`},
		"curly key":      {"{“a”: 1}", `f:1:2: typographic quotes are not quotes here; type straight ones ("), around these if they belong to the text`},
		"curly, broken":  {"a: {b: “{{ c }}”}", `f:1:8: typographic quotes are not quotes here; type straight ones ("), around these if they belong to the text`},
		"dash":           {"a:\n  – b: 1\n    c: 2", `f:2:3: an item of a list starts with a plain "-"`},
		"invisible":      {"a: 1\n\u200bb: 2", "f:2:1: this key holds an invisible character (U+FEFF or U+200B); type it again"},
		"two merges":     {"<<: {a: 1}\n<<: {a: 2}", "f:2:1: <<: is repeated; merge several mappings with <<: [*first, *second]"},
		"at sign":        {"a: @timestamp", "f:1:4: this is not YAML: found character that cannot start any token; put text that starts with it in quotes"},
		"unclosed":       {"a: [1,2\nc: 3", "f:2:2: this is not YAML: did not find expected ',' or ']', while parsing a flow sequence that starts on line 1"},
		"star":           {"a: *hunter2", `f:1:4: this alias has no anchor above it; put text that starts with "*" in quotes`},
		"tag":            {"a: !exists(x)", `f:1:1: a: YAML reads a leading "!" as a tag; put the value in quotes`},
		"bare tag":       {"a: ! x", `f:1:4: a: YAML reads a leading "!" as a tag; put the value in quotes`},
		"Latin-1":        {"a: 1\nb: caf\xe9", "f:2:7: this is not UTF-8 text; save the file as UTF-8"},
		"two documents":  {"a: 1\n---\nb: 2", "f:3:1: a second document starts here; put it in a file of its own"},
		"cycle":          {"a: &a [*a]", "f:1:8: this alias refers to a key, or to a value that contains it"},
		"merged text":    {"<<: x", "f:1:5: <<: only a mapping can be merged, not text"},
		"expansion":      {strings.Join(bomb, "\n"), "f:18:12: aliases expand the document past its limit of 16 MiB"},
		"deep JSON":      {nest(nest("")), "f:1:101: nested deeper than the limit of 100 levels"},
		"deep YAML":      {nest(nest("x")), "f:1:101: nested deeper than the limit of 100 levels"},
		"deep by alias":  {"a: &a " + nest("") + "\nb: " + nest("*a"), "f:2:64: nested deeper than the limit of 100 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := document.Parse("f", []byte(c.text))
			wantError(t, err, c.want)
		})
	}
}

func TestWrittenYAMLReadsBackTheSame(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(" \t\r\n#:-'\"!&*<~1e.x"))),
		rapid.SampledFrom([]string{"null", "True", "1e400", "<<", "“a”", "a\u200b", "\ufeffa", "007", "yes", "2024-01-02"}))
	rapid.Check(t, func(t *rapid.T) {
		data, _ := json.Marshal([]any{
			rapid.MapOf(text, rapid.SliceOf(text)).Draw(t, "texts"),
			rapid.Float64().Draw(t, "number"), json.Number("1e400"), nil, true,
		})
		before, err := document.Parse("json", data)
		if err != nil {
			t.Fatal(err)
		}
		var written bytes.Buffer
		if err := before.WriteYAML(&written); err != nil {
			t.Fatal(err)
		}
		after, err := document.Parse("yaml", written.Bytes())
		if err != nil || !bytes.Equal(before.AppendJSON(nil), after.AppendJSON(nil)) {
			t.Fatalf("%s was written as\n%s\nerror: %v", data, &written, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("a: &a {b: [1, 'x']}\nc: {<<: *a}")
	f.Add(`{"a": [1.5, "\u00e9", null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if n, _ := document.Parse("f", []byte(text)); n != nil && !json.Valid(n.AppendJSON(nil)) {
			t.Fatalf("not JSON: %s", n.AppendJSON(nil))
		}
	})
}
