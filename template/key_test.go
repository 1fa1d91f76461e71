package template_test

import (
	"errors"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
)

func TestKey(t *testing.T) {
	e, err := event.Parse([]byte(`{"site":"A\",\"B","device":{"id":7}}`))
	if err != nil {
		t.Fatal(err)
	}
	for want, parts := range map[string][]string{
		`7`:               {"device.id"},
		`a","b`:           {"lower(site)"},
		`d-7`:             {"d-__stream__:device.id"},
		`["A\",\"B","7"]`: {"site", "{{device.id}}"},
	} {
		if got, err := template.MustKey(parts...).Render(nil, e); string(got) != want || err != nil {
			t.Errorf("%q gives %s, %v; want %s", parts, got, err, want)
		}
	}
	if _, err := template.MustKey("site", "floor").Render(nil, e); !errors.Is(err, template.ErrMissing) {
		t.Errorf("a missing part gives %v", err)
	}
}
