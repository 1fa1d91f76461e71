package event_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
)

// FuzzRead takes each text as a document, as a number, as a time and as a path.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0.5e+3,{"b\u00e9":null}],"a":"\ud83d\ude00\ud83d"}`, `[true ,false]`, `01`, `{"a":1,}`, `"\x"`, ``,
		`9223372036854775807`, `-92233720368547758.08e2`, `1755792791.0146933`, `1e400`, `0.000e-9`, `1755792791014`,
		`2025-08-21T16:13:11.5+02:00`, `2025-08-21 16:13:11z`, `a.b[0]["c.d"]['\u00e9'].@e`, `a.b.2`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		agree(t, []byte(text))
		agreeWhenWide(t, text)
		agreeAsNumber(t, text)
		agreeAsTime(t, text)
		agreeAsPath(t, text)
	})
}

// agreeWhenWide pads an array or object until look-ups in it go by a listing.
func agreeWhenWide(t *testing.T, text string) {
	if len(text) < 2 || text[0] != '{' && text[0] != '[' {
		return
	}
	wide := []byte(text[:1])
	for i := range 33 {
		if text[0] == '{' {
			wide = fmt.Appendf(wide, `"%c":`, 'a'+i%26)
		}
		wide = fmt.Appendf(wide, "%d,", i)
	}
	agree(t, append(wide, text[1:]...))
}

// modestNumber keeps to the exponents that math/big works out quickly.
var modestNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,3})?$`)

func agreeAsNumber(t *testing.T, text string) {
	values := []event.Value{event.OfString(text)}
	if v, err := event.OfJSON(text); err == nil {
		values = append(values, v)
	}
	for _, v := range values {
		n, whole := v.Int()
		f, _ := v.Float()
		order, _ := event.CompareNumbers(v, event.OfInt(1<<53+1))
		if !modestNumber.MatchString(text) {
			continue
		}
		exact, _ := new(big.Rat).SetString(text)
		if whole != (exact.IsInt() && exact.Num().IsInt64()) || whole && n != exact.Num().Int64() {
			t.Errorf("%s as an integer is %d, %v", v, n, whole)
		}
		if want, err := strconv.ParseFloat(text, 64); err == nil && f != want {
			t.Errorf("%s as a float is %v, want %v", v, f, want)
		}
		if want := exact.Cmp(big.NewRat(1<<53+1, 1)); order != want {
			t.Errorf("%s compares as %d, want %d", v, order, want)
		}
	}
}

func agreeAsTime(t *testing.T, text string) {
	got, ok := event.OfString(text).Time()
	var want time.Time
	if json.Unmarshal([]byte(strconv.Quote(text)), &want) == nil && (!ok || !got.Equal(want)) && want.Format(time.RFC3339Nano) == text {
		t.Errorf("%q as a time is %v, %v", text, got, ok)
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && modestNumber.MatchString(text) && math.Abs(seconds) < 1e11 {
		if !ok || math.Abs(float64(got.UnixMicro())/1e6-seconds) > 1e-4 {
			t.Errorf("%s as a time is %v, %v", text, got, ok)
		}
	}
}

func agreeAsPath(t *testing.T, text string) {
	e, err := event.Parse(append(event.AppendQuoted([]byte(`{"a":{"b":[0,{},2]},"a.b":{"c":[]},`), text), ":7}"...))
	if err != nil {
		t.Fatal(err)
	}
	p, err := event.ParsePath(text)
	if _, placed := errors.AsType[*event.PathError](err); err != nil && (!placed || !strings.Contains(err.Error(), "character")) {
		t.Fatalf("an error has no place: %v", err)
	}
	if v := e.Get(p); err == nil && (p.String() != text || utf8.ValidString(text) && !json.Valid(v.AppendJSON(nil))) {
		t.Errorf("the path %q is written %q and finds %s", text, p, v)
	}
	if v := e.Get(event.MustPath("[" + strconv.Quote(text) + "]")); utf8.ValidString(text) && v.Text() != "7" {
		t.Errorf("the key %q finds %s", text, v)
	}
}
