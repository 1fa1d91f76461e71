package epl_test

import (
	"strings"
	"testing"

	"github.com/tocsin/tocsin/condition/epl"
	"github.com/tocsin/tocsin/internal/manual"
)

func TestTheManualsStatementsLoad(t *testing.T) {
	for _, example := range manual.Blocks(t, "../..", "sql") {
		var texts []string
		for line := range strings.Lines(example.Text) {
			last := len(texts) - 1
			switch word, _, _ := strings.Cut(line, " "); {
			case last < 0, word == "create", word == "on", word == "insert", word == "select" && strings.HasPrefix(texts[last], "create"):
				texts = append(texts, line)
			default:
				texts[last] += line
			}
		}
		if _, err := epl.New(epl.Config{Statements: statements(texts...)}); err != nil {
			t.Errorf("%s: %v", example, err)
		}
	}
}
