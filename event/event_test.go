package event_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
)

func Example() {
	e, err := event.Parse([]byte(`{"device": {"id": 9007199254740993, "tags": ["new"]}}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(e.Get(event.MustPath("device.id")), e.Get(event.MustPath("device.tags[0]")), e.Get(event.MustPath("owner")).Kind())
	// Output: 9007199254740993 "new" missing
}

// plain returns v as encoding/json would decode it.
func plain(v event.Value) any {
	switch v.Kind() {
	case event.Bool:
		return v.Bool()
	case event.Number:
		return json.Number(v.Text())
	case event.String:
		return v.Text()
	case event.Array:
		list := []any{}
		for element := range v.Elements() {
			list = append(list, plain(element))
		}
		return list
	case event.Object:
		object := map[string]any{}
		for key, member := range v.Members() {
			object[key] = plain(member)
		}
		return object
	default:
		return nil
	}
}

func agree(t rapid.TB, data []byte) {
	e, err := event.Parse(data)
	if err != nil && strings.Contains(err.Error(), "levels deep") {
		return
	}
	if (err == nil) != json.Valid(data) {
		t.Fatalf("%q: got %v, unlike encoding/json", data, err)
	}
	if err != nil || !utf8.Valid(data) {
		return
	}
	var want any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil {
		t.Fatal(err)
	}
	var walk func(path string, want any)
	walk = func(path string, want any) {
		v := e.Get(event.MustPath(path))
		again, err := event.OfJSON(v.String())
		if err != nil || !reflect.DeepEqual(plain(v), want) || !reflect.DeepEqual(plain(again), want) {
			t.Fatalf("%q at %s: got %s, want %v", data, path, v, want)
		}
		switch path = strings.TrimPrefix(path, "."); want := want.(type) {
		case []any:
			for i, element := range want {
				walk(fmt.Sprintf("%s[%d]", path, i), element)
			}
		case map[string]any:
			for key, member := range want {
				walk(fmt.Sprintf("%s[%q]", path, key), member)
			}
		}
	}
	walk(".", want)
}

func drawJSON(t *rapid.T, depth int) string {
	text := rapid.StringMatching(`"([ab. é]|\\[n"\\/]|\\u(0061|d83d|de00)){0,12}"`)
	kind := rapid.IntRange(0, min(3, 1+2*depth)).Draw(t, "kind")
	if kind < 2 {
		return rapid.OneOf(text, rapid.StringMatching(`true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d)?`)).Draw(t, "scalar")
	}
	parts := make([]string, rapid.IntRange(0, 4).Draw(t, "length"))
	for i := range parts {
		if parts[i] = drawJSON(t, depth-1); kind == 3 {
			parts[i] = text.Draw(t, "key") + " :\t" + parts[i]
		}
	}
	return "[{"[kind-2:kind-1] + strings.Join(parts, " ,\r\n") + "]}"[kind-2:kind-1]
}

func TestReaderAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := drawJSON(t, 3)
		agree(t, []byte(text))
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		agree(t, []byte(text[:at]+rapid.StringMatching(`[\[\]{},:"\\e.0\x00-]?`).Draw(t, "damage")+text[at+1:]))
	})
}

func TestNumbersAreExact(t *testing.T) {
	number := rapid.StringMatching(`[+-]?(9007199254740|922337203685477580)?[0189]{1,3}(\.(0{20})?[01]{0,2})?(e-?[012])?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if order, ok := event.CompareNumbers(event.OfString(a), event.OfString(b)); !ok || order != x.Cmp(y) {
			t.Fatalf("order %d, %v", order, ok)
		}
		if n, ok := event.OfString(a).Int(); ok != (x.IsInt() && x.Num().IsInt64()) || ok && n != x.Num().Int64() {
			t.Fatalf("Int gives %d, %v", n, ok)
		}
	})
}

func TestDottedKeys(t *testing.T) {
	e, _ := event.Parse([]byte(`{"a":{"b":1,"c.d":[2]},"a.b":3,"a.e":4}`))
	for path, want := range map[string]string{"a.b": "1", `["a.b"]`: "3", "a.e": "4", "a.c.d.0": "2", "a.c.d[1]": "null"} {
		if got := e.Get(event.MustPath(path)).String(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	for _, bad := range []string{"", "a.", "a..b", "a[", "a[-1]", `a["b`, "a b"} {
		if _, err := event.ParsePath(bad); err == nil {
			t.Errorf("%q was taken for a path", bad)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for data, ok := range map[string]bool{nested(event.MaxDepth): true, nested(event.MaxDepth + 1): false, strings.Repeat("1", event.MaxSize+1): false} {
		if _, err := event.Parse([]byte(data)); (err == nil) != ok {
			t.Errorf("%d bytes: %v", len(data), err)
		}
	}
}

func TestTime(t *testing.T) {
	want := time.Date(2030, 1, 31, 9, 0, 0, 25e7, time.UTC)
	for _, text := range []string{"1896080400.25", "1896080400250", "1896080400250000", "1896080400250000000", "1.89608040025e9", "+1896080400250",
		"2030-01-31 10:00:00.25+01:00", "2030-01-31T10:00:00.250+0100"} {
		if got, ok := event.OfString(text).Time(); !ok || !got.Equal(want) {
			t.Errorf("%s is %v, %v", text, got, ok)
		}
	}
}

func TestTimeAllocatesNothing(t *testing.T) {
	for _, v := range []event.Value{
		event.OfInt(1896080400), event.OfFloat(1896080400.25), event.OfString("1896080400.25"),
		event.OfString("2030-01-31T09:00:00Z"), event.OfString("2030-01-31 10:00+0100"), event.OfString("2030-01-31"), event.OfString("soon"),
	} {
		if allocs := testing.AllocsPerRun(10, func() { v.Time() }); allocs != 0 {
			t.Errorf("%s: %v allocations", v, allocs)
		}
	}
}

func TestReadingAllocatesNothing(t *testing.T) {
	data, path := []byte(`{"a":[{"b":1},{"b":{"c":"x"}}]}`), event.MustPath("a[1].b.c")
	var e event.Event
	if allocs := testing.AllocsPerRun(100, func() {
		if err := e.Reset(data); err != nil || e.Get(path).Text() != "x" {
			t.Fatal(e.Get(path), err)
		}
	}); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func TestLargeContainersAgreeWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.SliceOfN(rapid.StringMatching(`([abc]|\\u0061){0,4}`), 30, 80).Draw(t, "keys")
		var members, elements []string
		for i, key := range keys {
			members, elements = append(members, fmt.Sprintf(`"%s":%d`, key, i)), append(elements, fmt.Sprint(i))
		}
		object := "{" + strings.Join(members, ",") + "}"
		agree(t, []byte("["+object+",["+strings.Join(elements, ",")+"],"+object+"]"))
	})
}

func TestLargeContainersAreForgottenOnReset(t *testing.T) {
	var e event.Event
	for _, prefix := range []string{"a", "bb"} {
		data := []byte(`{"` + prefix + `":0`)
		for i := range 50 * len(prefix) {
			data = fmt.Appendf(data, `,"%s%d":%[2]d`, prefix, i)
		}
		if err := e.Reset(append(data, '}')); err != nil {
			t.Fatal(err)
		}
		for i := range 50 {
			own, absent := e.Get(event.MustPath(fmt.Sprint(prefix, i))), e.Get(event.MustPath(fmt.Sprint("c", i)))
			if own.Text() != fmt.Sprint(i) || absent.Kind() != event.Missing {
				t.Fatalf("%s%d is %s and c%[2]d is %[4]s", prefix, i, own, absent)
			}
		}
	}
}
