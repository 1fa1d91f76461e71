package template_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

func itemsOf(list template.Templater, data string) ([]string, error) {
	var e event.Event
	if err := e.Reset([]byte(data)); err != nil {
		return nil, err
	}
	return template.Items(list, &e)
}

func TestItems(t *testing.T) {
	const data = `{"v": "a, b", "text": "[\"a\",\"b\"]", "all": ["a", null, "b, c", 7, ["d"]], "nobody": [], "nulls": [null]}`
	field := func(src string) template.Templater { return template.Must(template.Field(src)) }
	interpolation := func(src string) template.Templater { return template.Must(bloblang.Interpolation(src)) }
	all := []string{"a", "b, c", "7", `["d"]`}
	for _, c := range []struct {
		list template.Templater
		want []string
	}{
		{field("{{ v }}"), []string{"a, b"}},
		{field("{{ text }}"), []string{`["a","b"]`}},
		{field(" {{ all }}\n"), all},
		{field("__stream__:all"), all},
		{field("{{ nobody }}"), nil},
		{field("x, {{ nobody }}"), []string{"x", "[]"}},
		{field("x,, <{{ v }}> ,{{ absent }},"), []string{"x", "<a, b>"}},
		{field(`"Ops, night" <x>, y`), []string{`"Ops, night" <x>`, "y"}},
		{field(`["x, y", "\"{{ v }}\"", {{ text }}]`), []string{"x, y", `"a, b"`, `["a","b"]`}},
		{field("{{ ['x', v, absent] }}"), []string{"x", "a, b"}},
		{template.Must(template.Text("x, {{ v }}")), []string{"x", "a, b"}},
		{template.Must(template.JSON(`["x", "y"]`)), []string{`["x","y"]`}},
		{interpolation("${! this.text }"), []string{`["a","b"]`}},
		{interpolation("${! this.all }"), all},
		{interpolation("x, ${! this.v }, ${! this.absent }"), []string{"x", "a, b"}},
	} {
		if got, err := itemsOf(c.list, data); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%v: got %q, %v; want %q", c.list, got, err, c.want)
		}
	}
	for _, list := range []template.Templater{
		field("{{ absent }}"), field("{{ absent }}, <{{ lost }}>"), field("{{ nulls }}"), interpolation("${! this.absent }"),
	} {
		if got, err := itemsOf(list, data); !errors.Is(err, template.ErrMissing) {
			t.Errorf("%v: got %q, %v; want ErrMissing", list, got, err)
		}
	}
	if got, err := itemsOf(field(`["\u0000", "{{ v }}"]`), data); err == nil {
		t.Errorf("a NUL in the source gave %q", got)
	}
}

func TestTextIsAlwaysOneItem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOf(rapid.SampledFrom([]rune("a@,;\"\\[] \n\x00é"))).Draw(t, "value")
		data, _ := json.Marshal(map[string]string{"v": value})
		for src, want := range map[string][]string{
			"{{ v }}": {value}, "x, {{ v }}": {"x", value}, `["{{ v }}", "x"]`: {value, "x"}, "{{ [v] }}": {value},
		} {
			if got, err := itemsOf(template.Must(template.Field(src)), string(data)); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s: got %q, %v; want %q", src, got, err, want)
			}
		}
	})
}
