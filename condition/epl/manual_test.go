package epl_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/condition/epl"
)

func TestTheManualsStatementsLoad(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/statements.md"))(t))
	examples := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(manual, -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no statements")
	}
	for _, example := range examples {
		var texts []string
		for line := range strings.Lines(example[1]) {
			last := len(texts) - 1
			switch word, _, _ := strings.Cut(line, " "); {
			case last < 0, word == "create", word == "on", word == "insert", word == "select" && strings.HasPrefix(texts[last], "create"):
				texts = append(texts, line)
			default:
				texts[last] += line
			}
		}
		if _, err := epl.New(epl.Config{Statements: statements(texts...)}); err != nil {
			t.Error(err)
		}
	}
}
