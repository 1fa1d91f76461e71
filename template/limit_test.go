package template_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
)

func TestWhatIsRenderedIsBounded(t *testing.T) {
	mebibyte := strings.Repeat("x", 1<<20)
	var e event.Event
	if err := e.Reset([]byte(`{"a":"` + mebibyte + `","form":{"` + mebibyte + `":[` + strings.Repeat("1,", 1000) + `1]}}`)); err != nil {
		t.Fatal(err)
	}
	largest, room := strings.Repeat("{{a}}", 64), make([]byte, 0, template.MaxSize+2<<20)
	if out, err := template.Must(template.Text(largest)).Render(room, &e); err != nil || len(out) != template.MaxSize {
		t.Errorf("at the limit, got %d bytes and %v", len(out), err)
	}
	for name, past := range map[string]template.Templater{
		"text": template.Must(template.Text(largest + ".")),
		"form": template.Must(template.Form(`"{{form}}"`)),
	} {
		if out, err := past.Render(room, &e); !errors.Is(err, template.ErrTooLarge) || len(out) > 0 {
			t.Errorf("%s: got %d bytes and %v", name, len(out), err)
		}
	}
}
