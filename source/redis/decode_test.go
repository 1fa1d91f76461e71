package redis

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
)

func TestDecodeValue(t *testing.T) {
	tests := []struct{ value, plain, scalars string }{
		{value: `{"a":[1,2.50]}`, plain: `{"a":[1,2.50]}`},
		{value: " [1]\r\n", plain: " [1]\r\n"},
		{value: `"quoted"`, plain: `"quoted"`},
		{value: `DELETE`, plain: `"DELETE"`},
		{value: ``, plain: `""`},
		{value: `[INFO] up`, plain: `"[INFO] up"`},
		{value: `{'a': 1}`, plain: `"{'a': 1}"`},
		{value: `{},"admin":{}`, plain: `"{},\"admin\":{}"`},
		{value: `"a" or "b"`, plain: `"\"a\" or \"b\""`},
		{value: "a\xffb\x00", plain: "\"a\uFFFDb\\u0000\""},
		{value: "[\"a\xffb\"]", plain: "[\"a\uFFFDb\"]"},
		{value: `9007199254740993`, plain: `"9007199254740993"`, scalars: `9007199254740993`},
		{value: `-1.10e3`, plain: `"-1.10e3"`, scalars: `-1.10e3`},
		{value: `true`, plain: `"true"`, scalars: `true`},
		{value: `null`, plain: `"null"`, scalars: `null`},
		{value: `007`, plain: `"007"`},
		{value: `1.2.3`, plain: `"1.2.3"`},
		{value: `1 `, plain: `"1 "`},
	}
	for _, tt := range tests {
		for scalars, want := range map[bool]string{false: tt.plain, true: cmp.Or(tt.scalars, tt.plain)} {
			got, err := decoder{scalars: scalars}.decode(event.Fields{{Name: "v", Value: tt.value}})
			if want := `{"v":` + want + `}`; err != nil || string(got) != want {
				t.Errorf("%q, scalars %t: got %s, %v, want %s", tt.value, scalars, got, err, want)
			}
		}
	}
}

func TestDecodeOneField(t *testing.T) {
	fields := event.Fields{{Name: "kind", Value: "x"}, {Name: "payload", Value: `{"a":1}`}}
	if got, err := (decoder{field: "payload"}).decode(fields); err != nil || string(got) != `{"a":1}` {
		t.Errorf("got %s, %v", got, err)
	}
	got, err := decoder{field: "body"}.decode(fields)
	if err == nil || err.Error() != `the entry has no field "body"` || string(got) != `{"kind":"x","payload":{"a":1}}` {
		t.Errorf("got %s, %v, want the whole entry and an error", got, err)
	}
}

func TestJSONThatIsTooDeepIsUnreadable(t *testing.T) {
	deep := strings.Repeat("[", event.MaxDepth+1) + strings.Repeat("]", event.MaxDepth+1)
	got, err := decoder{}.decode(event.Fields{{Name: "v", Value: deep}})
	if err == nil || !strings.Contains(err.Error(), `field "v"`) || !strings.Contains(string(got), deep) {
		t.Errorf("got %v, want an error that names the field, and the value kept", err)
	}
}

func anyText() *rapid.Generator[string] {
	return rapid.OneOf(
		rapid.String(),
		rapid.StringMatching(`[\[\]{}",:1a\\ \r\n*$-]{0,8}`),
		rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }),
	)
}

func TestAnyEntryBecomesAnObjectOfItsFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var fields event.Fields
		wire := ""
		for range rapid.IntRange(1, 4).Draw(t, "fields") {
			f := event.Field{Name: anyText().Draw(t, "name"), Value: anyText().Draw(t, "value")}
			fields = append(fields, f)
			wire += fmt.Sprintf("$%d\r\n%s\r\n$%d\r\n%s\r\n", len(f.Name), f.Name, len(f.Value), f.Value)
		}
		wire = fmt.Sprintf("*1\r\n*2\r\n$1\r\ns\r\n*1\r\n*2\r\n$3\r\n1-0\r\n*%d\r\n%s", 2*len(fields), wire)

		var r reply
		r.WriteString(wire)
		entries, err := r.parse()
		if err != nil || len(entries) != 1 || entries[0].id != "1-0" || !slices.Equal(entries[0].fields, fields) {
			t.Fatalf("parsed %v, %v", entries, err)
		}
		data, err := decoder{scalars: rapid.Bool().Draw(t, "scalars")}.decode(fields)
		if object, _ := event.OfJSON(string(data)); err != nil || !json.Valid(data) || !utf8.Valid(data) || object.Len() != len(fields) {
			t.Fatalf("decoded %q, %v", data, err)
		}

		r.Truncate(rapid.IntRange(0, len(wire)-1).Draw(t, "cut"))
		if _, err := r.parse(); err == nil {
			t.Fatalf("a reply that was cut short was accepted: %q", r.String())
		}
	})
}
