package document_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tocsin/tocsin/internal/document"
)

func TestWithinFindsACharacterHoweverItIsSpelled(t *testing.T) {
	lineAndColumn := func(text string) (line, column int) {
		before, _, _ := strings.Cut(text, "X")
		return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:])
	}
	for _, file := range []string{
		"a: X",
		"a: é b  X c",
		"a: one\n  two\n\n  three X",
		"a: 'it''s\n   X'",
		`a: "\"q\" \t\\ \u00e9\x41\n\u0020X"`,
		"a: \"one\\\n   X\"",
		"a: |\n  one\n    two X\n",
		"a: |2- # note\n\n     one\n  X\n",
		"a: >\n  # one\n  two\n\n  three X\n",
		"a: &name !!str >-\n  one\n  X\n",
		"b: 1\r\na: |\r\n  one\r\n  two X\r\n",
		"{é: 1, a: [\n  b X]}",
		`{"a": "\ud83d\ude00\/\nX"}`,
	} {
		doc, err := document.Parse("f", []byte(file))
		if err != nil {
			t.Fatal(err)
		}
		text := doc.Get("a")
		if text.Kind == document.List {
			text = text.Children[0]
		}
		got := text.Within(lineAndColumn(text.Text))
		if line, column := lineAndColumn(file); int(got.Line) != line || int(got.Column) != column {
			t.Errorf("%q: got %s, want %d:%d", file, got.Position(), line, column)
		}
	}
}

func TestWithinPutsTheEndAfterTheLastCharacter(t *testing.T) {
	doc, err := document.Parse("f", []byte("a: |\n  one\n\nb: 2\n"))
	if err != nil {
		t.Fatal(err)
	}
	if got := doc.Get("a").Within(2, 1).Position(); got != "f:2:6" {
		t.Errorf("got %s, want f:2:6", got)
	}
}
