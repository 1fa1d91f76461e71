package dsl_test

import (
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
)

func TestEval(t *testing.T) {
	e, _ := event.Parse([]byte(`{"ts":1755792791.0146933,"id":"A-17","o":{"k":[1]}}`))
	for src, want := range map[string]string{
		`gone`:                         "missing null",
		`o.k[3]`:                       "missing null",
		`ts`:                           "number 1755792791.0146933",
		`o`:                            `object {"k":[1]}`,
		`'\ud83d\u0041\ud83d\ude00\b'`: `string "�A😀\\b"`,
		`-007.50`:                      "number -7.50",
		`extract(id, '-(\d+)') * 2`:    "number 34",
		`[id + '!', gone, 1 / 4]`:      `array ["A-17!",null,0.25]`,
		`-9223372036854775808 / -1`:    "number 9223372036854776000",
	} {
		program, err := dsl.Compile(src, nil)
		if err != nil {
			t.Fatal(err)
		}
		if v, err := program.Eval(e); err != nil || v.Kind().String()+" "+v.String() != want {
			t.Errorf("%s gives %s %s, %v; want %s", src, v.Kind(), v, err, want)
		}
	}
}

func TestCaretAllowsForWideCharacters(t *testing.T) {
	_, err := dsl.Compile("a +\r\n\t温度 = 1\r\n", nil)
	want := "expression:2:5: a single \"=\" does not compare; write \"==\"\n   温度 = 1\n        ^"
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}
