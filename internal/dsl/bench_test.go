package dsl_test

import (
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
)

func BenchmarkEval(b *testing.B) {
	e, err := event.Parse([]byte(`{"n":41,"f":20.5,"ms":1755792791014,"at":"2025-08-21T16:13:11.014Z","s":"disk is full"}`))
	if err != nil {
		b.Fatal(err)
	}
	for _, c := range [][2]string{
		{"integers", `(n * 3 + 1) % 7`}, {"floats", `f * 1.8 + 32`}, {"replace", `replace(s, 'is', 'was')`},
		{"epoch", `time(ms)`}, {"instant", `time(at)`},
	} {
		program, err := dsl.Compile(c[1], nil)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = program.Eval(e)
			}
		})
	}
}
