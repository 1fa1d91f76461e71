package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// damage replaces or removes one value somewhere beneath n.
func damage(t *rapid.T, n *document.Node, junk []*document.Node) *document.Node {
	if len(n.Children) == 0 {
		return n
	}
	i := rapid.IntRange(0, len(n.Children)-1).Draw(t, "child")
	changed, child := n.With(), n.Children[i]
	switch how := rapid.IntRange(0, 7).Draw(t, "how"); {
	case how < 6 && len(child.Children) > 0:
		changed.Children[i] = damage(t, child, junk)
	case how == 7:
		changed.Children = slices.Delete(changed.Children, i, i+1)
	default:
		changed.Children[i] = rapid.SampledFrom(junk).Draw(t, "junk").As(child.Key)
	}
	return changed
}

func TestADamagedFileIsRefusedByLineOrConvertsToTheSameJob(t *testing.T) {
	must := func(n *document.Node, err error) *document.Node {
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	var files []*document.Node
	for _, foreign := range []string{"testdata/history-processor.yaml", "../notifications/job.yaml", "testdata/bento.yaml"} {
		var native bytes.Buffer
		if err := registry().Convert(&native, config.Options{Files: []string{foreign}}); err != nil {
			t.Fatal(err)
		}
		files = append(files, must(document.ReadFile(foreign)), must(document.Parse("native", native.Bytes())))
	}
	junk := must(document.Parse("junk", []byte(`[null, "", x, "${", -1, 1e99, false, [], [null], [x], {}, {x: y}, {ALERTING: x}]`))).Children
	opts := config.Options{Files: []string{filepath.Join(t.TempDir(), "job")}, AllowHosts: []string{"crm"}}

	rapid.Check(t, func(t *rapid.T) {
		load := func(text []byte) (*config.Job, error) {
			if err := os.WriteFile(opts.Files[0], text, 0o600); err != nil {
				t.Fatal(err)
			}
			return registry().Load(opts)
		}
		text := damage(t, damage(t, rapid.SampledFrom(files).Draw(t, "file"), junk), junk).AppendJSON(nil)
		job, err := load(text)
		for _, mistake := range check.Split(err) {
			if placed, ok := errors.AsType[*config.Error](mistake); !ok || placed.Line == 0 {
				t.Fatalf("%s\ngave a mistake with no line: %v", text, mistake)
			}
		}
		if err != nil {
			return
		}
		var converted bytes.Buffer
		if err := registry().Convert(&converted, opts); err != nil {
			t.Fatal(err)
		}
		again, err := load(converted.Bytes())
		if err != nil || !reflect.DeepEqual([]any{job.Reads, job.Sends, job.Off, job.StoreName()}, []any{again.Reads, again.Sends, again.Off, again.StoreName()}) {
			t.Fatalf("%s\nconverted to another job (%v):\n%s", text, err, &converted)
		}
	})
}
