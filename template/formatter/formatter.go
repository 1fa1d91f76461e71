// Package formatter renders text as a WSO2 event formatter does: {{name}} is that
// field's value, and nothing else in the text has a meaning.
package formatter

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/template"
)

var placeholder = regexp.MustCompile(`\{\{([^{}]*)\}\}`)

// Config is a text and the fields that it may name.
type Config struct {
	// Fields are those of the stream, in order.
	Fields []string `yaml:"fields,omitempty" validate:"min=1,dive,required"`
	// Text defaults to name:value for each field, joined by a comma and a newline.
	Text string `yaml:"text,omitempty"`
}

// A Template is a [template.Templater] of plain text, in which a missing value is empty.
type Template struct {
	source string
	parts  []part
	ending string
}

type part struct {
	before string
	value  template.Templater
}

// New returns a Template. A name that is not among the fields is a mistake.
func New(cfg Config) (*Template, error) {
	t, errs := &Template{source: cfg.Text}, []error{check.Struct(cfg)}
	if t.source == "" {
		t.source = defaultLayout(cfg.Fields)
	}
	end := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(t.source, -1) {
		name := t.source[at[2]:at[3]]
		if !slices.Contains(cfg.Fields, name) {
			errs = append(errs, check.Fieldf("text", "the stream has no field %q%s", name, check.Suggest(name, slices.Values(cfg.Fields))))
		}
		value, err := template.Text("{{ .[" + string(event.AppendQuoted(nil, name)) + "] }}")
		t.parts, errs = append(t.parts, part{t.source[end:at[0]], value}), append(errs, err)
		end = at[1]
	}
	t.ending = t.source[end:]
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return t, nil
}

func defaultLayout(fields []string) string {
	lines := make([]string, len(fields))
	for i, name := range fields {
		lines[i] = name + ":{{" + name + "}}"
	}
	return strings.Join(lines, ",\n")
}

// Render implements [template.Templater].
func (t *Template) Render(dst []byte, e *event.Event) (out []byte, err error) {
	out = dst
	for _, p := range t.parts {
		if out, err = p.value.Render(append(out, p.before...), e); err != nil {
			return dst, err
		}
		if len(out)-len(dst)+len(t.ending) > template.MaxSize {
			return dst, template.ErrTooLarge
		}
	}
	return append(out, t.ending...), nil
}

// String returns the text.
func (t *Template) String() string { return t.source }

// ContentType is always plain text, so that markup in an event stays text.
func (*Template) ContentType() string { return "text/plain; charset=utf-8" }
