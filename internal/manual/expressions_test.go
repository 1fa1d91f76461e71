package manual_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/manual"
	"github.com/tocsin/tocsin/template"
	"github.com/tocsin/tocsin/template/bloblang"
)

// examples returns the event that a page's section "Examples" gives, and the cells of each row of its table.
func examples(t *testing.T, path string) (e *event.Event, rows [][]string) {
	t.Helper()
	_, section, _ := strings.Cut(manual.Read(t, repository, path).Prose, "\n## Examples\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+)` \\|$").FindAllStringSubmatch(section, -1) {
		rows = append(rows, strings.Split(row[1], "` | `"))
	}
	if want := strings.Count(section, "\n|") - 2; len(rows) != want {
		t.Fatalf("%s: %d of %d examples have only code in their cells", path, len(rows), want)
	}
	return must(event.Parse([]byte(strings.Trim(codeSpan.FindString(section), "`")))), rows
}

func TestConditionsGiveWhatThePageSays(t *testing.T) {
	e, rows := examples(t, "docs/conditions.md")
	for _, row := range rows {
		expression, want := row[0], row[1]
		if got := must(must(template.JSON("[{{ "+expression+" }}]")).Render(nil, e)); string(got) != "["+want+"]" {
			t.Errorf("%s gives %s, and the page says %s", expression, got, want)
		}
		if isTest := want == "true" || want == "false"; isTest && must(condition.MustCompile(expression).Match(e)) != (want == "true") {
			t.Errorf("as a rule's condition, %s does not give %s", expression, want)
		}
	}
}

func TestConditionsLoad(t *testing.T) {
	for _, block := range manual.Blocks(t, repository, "condition") {
		if _, err := condition.Compile(block.Text); err != nil {
			t.Errorf("%s: %v", block, err)
		}
	}
}

func TestTemplatesGiveWhatThePageSays(t *testing.T) {
	kinds := map[string]func(string, ...template.Functions) (template.Templater, error){
		"Text": template.Text, "JSON": template.JSON, "Form": template.Form, "URL": template.URL,
	}
	e, rows := examples(t, "docs/templates.md")
	for _, row := range rows {
		kind, text, want := row[0], row[1], row[2]
		if got, err := must(kinds[kind](text)).Render(nil, e); err != nil || string(got) != want {
			t.Errorf("%s gives %s, %v, and the page says %s", text, got, err, want)
		}
	}
}

func TestMappingsLoad(t *testing.T) {
	for _, block := range manual.Blocks(t, repository, "coffee") {
		if _, err := bloblang.Mapping(block.Text); err != nil {
			t.Errorf("%s: %v", block, err)
		}
	}
}
