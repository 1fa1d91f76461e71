package file_test

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
)

// summary gives each event in r as compact JSON, and each mistake as its place.
func summary(r io.Reader) string {
	messages, err := readAll(r)
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, m := range messages {
		var compact bytes.Buffer
		if m.Err != nil {
			place, _, _ := strings.Cut(m.Err.Error(), ": ")
			compact.WriteString(place)
		} else if err := json.Compact(&compact, m.Data); err != nil {
			return err.Error()
		}
		parts = append(parts, compact.String())
	}
	return strings.Join(parts, " ")
}

var layouts = []struct{ name, input, want string }{
	{"nothing", " \n\n", ``},
	{"empty array", "[ ]\n", ``},
	{"lines", "{\"a\":1}\n\n  {\"a\":\"}\\\"\\\\\"}\n\"é\"\n7", `{"a":1} {"a":"}\"\\"} "é" 7`},
	{"on one line", `{"a":1}{"a":2}, {"a":3},`, `{"a":1} {"a":2} {"a":3}`},
	{"array", `[{"a":[1]},null,"x,]", [2]]`, `{"a":[1]} null "x,]" [2]`},
	{"arrays", "[{\"a\":1}]\n[\n {\"a\":2},\n]", `{"a":1} {"a":2}`},
	{"pretty", "{\n  \"a\": [\n    {}\n  ]\n}\n{\n\"a\":\n[\n{}\n]\n}", `{"a":[{}]} {"a":[{}]}`},
	{"joined files", "{}\n\uFEFF{}\uFEFF{}", `{} {} {}`},

	{"prose", "{}\n2024 was a year\n[INFO] started\n[12] done\n{}", `{} in:2 in:3 in:4 {}`},
	{"bad line", "{a:1}\n  {\"a\":2}", `in:1 {"a":2}`},
	{"stray brace", "{\"a\":1},\"b\":2}\n{}", `in:1 {}`},
	{"cut after a value", "{\"a\":1\n{\"a\":2}\n{}", `in:1 {"a":2} {}`},
	{"cut after a key", "{\"a\":\n{\"a\":2}\n{}", `in:1 {"a":2} {}`},
	{"cut in an array", "{\"a\":[1,\n\n{\"a\":2}", `in:1 {"a":2}`},
	{"cut in a string", "{\"a\":\"x\\\n{\"a\":2}", `in:1 {"a":2}`},
	{"cut at the end", "{}\n{\"a\":", `{} in:2`},
	{"bad pretty value", "{\n  \"a\": [\n    {\"b\": 1}\n    {\"b\": 2}\n  ]\n}\n{}", `in:4 {}`},
	{"bad element", `[{"a":1},{a:2},oops,{"a":3}]`, `{"a":1} in:1 in:1 {"a":3}`},
	{"cut element", "[\n  {\n    \"a\": \"x,\n    \"b\": {}\n  },\n  {\"a\":2}\n]", `in:3 {"a":2}`},
	{"unclosed array", "[\n{},\n{}", `{} {} in:3`},
	{"too deep", `{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "}\n{}", `in:1 {}`},
}

func TestLayouts(t *testing.T) {
	for _, c := range layouts {
		crlf := strings.ReplaceAll(c.input, "\n", "\r\n")
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(c.input)
		for form, r := range map[string]io.Reader{
			"clean":        strings.NewReader(c.input),
			"byte by byte": iotest.OneByteReader(strings.NewReader(c.input)),
			"BOM and CRLF": strings.NewReader("\uFEFF" + crlf),
			"UTF-16LE":     strings.NewReader(little),
			"UTF-16BE":     strings.NewReader(big),
		} {
			if got := summary(r); got != c.want {
				t.Errorf("%s, %s:\n got %s\nwant %s", c.name, form, got, c.want)
			}
		}
	}
}

func TestAnotherEncodingIsNamed(t *testing.T) {
	m, _ := readAll(strings.NewReader("{\n\"a\": \"caf\xe9\"}\n{}"))
	if len(m) != 2 || m[0].Err == nil || !strings.HasPrefix(m[0].Err.Error(), "in:2: the text is not UTF-8") || m[1].Err != nil {
		t.Errorf("got %+v", m)
	}
}

func TestAnOversizedEventIsSkipped(t *testing.T) {
	long := strings.Repeat("x", event.MaxSize+1<<20)
	for _, ends := range [][2]string{{`{"a":"`, "\"}\n{}"}, {`[{"a":"`, `"},{}]`}, {`{}`, "\n{}"}} {
		m, _ := readAll(io.MultiReader(strings.NewReader(ends[0]), strings.NewReader(long), strings.NewReader(ends[1])))
		if len(m) != 2 || m[0].Err == nil || m[0].Err.Error() != "in:1: the event is over the limit of 16777216 bytes" ||
			len(m[0].Data) > 4<<10 || string(m[1].Data) != `{}` {
			t.Errorf("%q: got %d messages, the first with %v", ends, len(m), m[0].Err)
		}
	}
}

func TestALineCutAnywhereSpoilsNoOther(t *testing.T) {
	object := rapid.MapOf(rapid.String(), rapid.SliceOfN(rapid.MapOfN(rapid.String(), rapid.Int(), 0, 2), 0, 2))
	rapid.Check(t, func(t *rapid.T) {
		var input bytes.Buffer
		var want []string
		for _, o := range rapid.SliceOfN(object, 0, 8).Draw(t, "events") {
			line, _ := json.Marshal(o)
			if rapid.Bool().Draw(t, "cut") {
				line = line[:rapid.IntRange(1, len(line)-1).Draw(t, "at")]
			}
			input.Write(append(line, '\n'))
			want = append(want, strings.TrimRight(string(line), " "))
		}
		messages, _ := readAll(&input)
		var got []string
		for _, m := range messages {
			if got = append(got, string(m.Data)); json.Valid(m.Data) != (m.Err == nil) {
				t.Fatalf("%s came with the error %v", m.Data, m.Err)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzScanner(f *testing.F) {
	for _, c := range layouts {
		f.Add(c.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		if whole, split := summary(strings.NewReader(input)), summary(iotest.OneByteReader(strings.NewReader(input))); whole != split {
			t.Errorf("got %s at once, and %s byte by byte", whole, split)
		}
	})
}
