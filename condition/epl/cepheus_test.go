package epl_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tocsin/tocsin/condition/epl"
)

// cepheusExamples holds Cepheus' own configurations, which are not ours to ship.
const cepheusExamples = "../../../shared/cepheus-examples"

type cepheusEntity struct {
	Type       string
	Attributes []struct {
		Name, Type string
		Metadata   []struct{ Name, Type string }
	}
}

func (e cepheusEntity) stream() epl.Stream {
	stream := epl.Stream{Name: e.Type, Fields: []epl.Field{{Name: "id", Type: "string"}}}
	for _, a := range e.Attributes {
		stream.Fields = append(stream.Fields, epl.Field{Name: a.Name, Type: a.Type})
		for _, m := range a.Metadata {
			stream.Fields = append(stream.Fields, epl.Field{Name: a.Name + "_" + m.Name, Type: m.Type})
		}
	}
	return stream
}

func TestCepheusExamplesLoad(t *testing.T) {
	if _, err := os.Stat(cepheusExamples); err != nil {
		t.Skip("Cepheus' examples are not here:", err)
	}
	for _, name := range jsonFiles(t, cepheusExamples) {
		t.Run(name, func(t *testing.T) {
			example := readJSON[struct {
				In, Out    []cepheusEntity
				Statements []string
			}](t, filepath.Join(cepheusExamples, name))
			cfg := epl.Config{Statements: statements(example.Statements...)}
			for _, entity := range slices.Concat(example.In, example.Out) {
				cfg.Streams = append(cfg.Streams, entity.stream())
			}
			program := must(epl.New(cfg))(t)
			if in, out := example.In[0].Type, example.Out[0].Type; !slices.Contains(program.Inputs(), in) || !slices.Contains(program.Outputs(), out) {
				t.Errorf("it reads %v and writes %v, want %s and %s among them", program.Inputs(), program.Outputs(), in, out)
			}
		})
	}
}
