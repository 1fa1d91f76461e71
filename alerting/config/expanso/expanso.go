// Package expanso reads Expanso's job files, and the same pipelines as bare
// Benthos or Bento files: a webhook or Redis streams, then dedupe and mapping
// processors, then an HTTP client. Anything else that would change what the
// pipeline does is refused by name and place.
//
// The registry needs sources named "webhook" and "redis", a sink named "http"
// and, for a Redis cache, a store named "redis".
package expanso

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/document"
)

// Format returns the format, for [config.Registry.Formats].
func Format() config.Format {
	return config.Format{
		Name:      "Expanso or Bento",
		Keys:      []string{"config", "input", "pipeline", "output", "cache_resources", "selector"},
		Translate: translate,
	}
}

// unnamed is the name of a pipeline that gives itself none.
const unnamed = "pipeline"

type translator struct {
	config.Input
	mistakes []error
	warnings []string
	notes    []string

	// named holds the place of each job, by name.
	named map[string]document.Place
	// The native document's sections.
	sources, streams, sinks, rules []*document.Node
	store                          *document.Node
}

// A job is one file's pipeline.
type job struct {
	name string
	// on says that its selector, if any, picks this runner.
	on       bool
	pipeline *document.Node
}

func translate(in config.Input) (config.Translation, error) {
	if len(in.Files) == 0 {
		return config.Translation{}, nil
	}
	t := translator{Input: in, named: map[string]document.Place{}}
	for _, file := range in.Files {
		if j := t.job(t.withNativeVariables(file)); j.pipeline != nil {
			t.pipeline(j)
		}
	}
	at := in.Files[0].Place
	native := document.NewMap(at, "",
		document.NewMap(at, "sources", t.sources...),
		unlessBare(document.NewMap(at, "streams", t.streams...)),
		document.NewMap(at, "sinks", t.sinks...),
		document.NewList(at, "rules", t.rules...),
		t.store,
	)
	return config.Translation{Native: native, Warnings: t.warnings, Notes: t.notes}, errors.Join(t.mistakes...)
}

func (t *translator) report(err error) {
	if err != nil {
		t.mistakes = append(t.mistakes, err)
	}
}

func (t *translator) warn(at document.Place, format string, args ...any) {
	t.warnings = append(t.warnings, at.Errorf(format, args...).Error())
}

// job returns one with no pipeline after a mistake that leaves nothing to translate.
func (t *translator) job(file *document.Node) job {
	j := job{on: true, pipeline: file}
	name := file.Get("input").Get("label")
	if file.Has("config") || file.Has("selector") {
		t.block(file, keys{
			used:     "name type selector config",
			harmless: "id description namespace labels meta priority restart_policy",
		})
		if kind := decode(t, file.Get("type"), "pipeline"); !strings.EqualFold(kind, "pipeline") {
			t.report(file.Need("type").Errorf("only a job of the type pipeline is supported"))
		}
		j.pipeline = t.require(file.Need("config"))
		name = cmp.Or(file.Get("name"), j.pipeline.Get("input").Get("label"))
	}
	j.name = cmp.Or(decode(t, name, ""), unnamed)
	j.on = t.selects(file.Get("selector"), j.name)

	at := cmp.Or(name, file).Place
	if earlier, taken := t.named[j.name]; taken {
		t.report(at.Errorf("the job at %s is named %q too; give one another name, or its input a label", earlier.Position(), j.name))
		return job{}
	}
	t.named[j.name] = at
	return j
}

func (t *translator) selects(selector *document.Node, name string) bool {
	t.block(selector, keys{used: "match_labels", refused: "match_ids match_expressions"})
	written := selector.Get("match_labels")
	wanted := decode(t, written, map[string]string{})
	if len(t.Labels) == 0 {
		return true
	}
	var lacking []string
	for key := range written.Keys() {
		if value, ok := t.Labels[key]; !ok || value != wanted[key] {
			lacking = append(lacking, fmt.Sprintf("%s=%s", key, wanted[key]))
		}
	}
	if lacking != nil {
		t.warn(written.Place, "the job %q does not run here, as this runner is not labelled %s", name, strings.Join(lacking, " and "))
	}
	return lacking == nil
}

func (t *translator) pipeline(j job) {
	p := j.pipeline
	if !t.block(p, keys{
		used:     "input buffer pipeline output cache_resources http",
		harmless: "logger metrics tracer shutdown_timeout shutdown_delay tests",
		refused:  "input_resources processor_resources output_resources rate_limit_resources resources error_handling",
	}) {
		return
	}
	if buffer := p.Get("buffer"); len(buffer.All()) > 0 {
		t.component(buffer, "buffer", "", "none")
	}
	t.block(p.Get("pipeline"), keys{used: "processors", harmless: "threads"})

	input, output := p.Need("input"), p.Need("output")
	from := t.input(j, input)
	if steps := t.steps(j, input, p.Get("pipeline"), output); len(steps) > 0 {
		processed := j.name + "/processed"
		t.streams = append(t.streams, document.NewMap(p.Place, processed,
			from, document.NewList(p.Place, "steps", steps...)))
		from = document.NewText(p.Place, "from", processed)
	}
	var enabled *document.Node
	if !j.on {
		enabled = document.NewBool(p.Place, "enabled", false)
	}
	t.rules = append(t.rules, document.NewMap(p.Place, "",
		document.NewText(p.Place, "name", j.name),
		enabled,
		from,
		t.output(j, output),
	))
}
