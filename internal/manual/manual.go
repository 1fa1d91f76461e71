// Package manual reads the README and the pages under docs/, for the tests that hold them to the code.
//
// A block that no test checks says why on the line before it:
//
//	<!-- unchecked: another program's file -->
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A Page is a Markdown file, divided into prose and code.
type Page struct {
	Path   string // from the repository's root, with slashes
	Prose  string // the lines outside the blocks
	Blocks []Block
}

// A Block is fenced or indented code.
type Block struct {
	Page      string
	Line      int    // of the first line of Text
	Language  string // "sh" for indented code, and empty for a fence that names none
	Text      string
	Unchecked bool
}

// String returns the block's place.
func (b Block) String() string { return fmt.Sprintf("%s:%d", b.Page, b.Line) }

// Pages returns the README and then the other pages of the repository at root.
func Pages(t testing.TB, root string) []Page {
	t.Helper()
	files, err := os.ReadDir(filepath.Join(root, "docs"))
	if err != nil {
		t.Fatal(err)
	}
	pages := []Page{Read(t, root, "README.md")}
	for _, file := range files {
		if filepath.Ext(file.Name()) == ".md" {
			pages = append(pages, Read(t, root, "docs/"+file.Name()))
		}
	}
	return pages
}

// Blocks returns every page's blocks in one language, but for those that are marked as unchecked.
// It fails the test if there are none.
func Blocks(t testing.TB, root, language string) []Block {
	t.Helper()
	var blocks []Block
	for _, page := range Pages(t, root) {
		for _, block := range page.Blocks {
			if block.Language == language && !block.Unchecked {
				blocks = append(blocks, block)
			}
		}
	}
	if len(blocks) == 0 {
		t.Fatalf("the manual has no block of %s", language)
	}
	return blocks
}

var code = regexp.MustCompile("(?m)^(<!-- unchecked: .+ -->\n)?(?:```(\\w*)\n((?s:.*?))^```$|\n((?:    .*\n)+))")

// Read returns one page.
func Read(t testing.TB, root, path string) Page {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	page := Page{Path: path, Prose: code.ReplaceAllString(text, "\n")}
	for _, match := range code.FindAllStringSubmatchIndex(text, -1) {
		excuse, language, fenced, indented := match[2:4], match[4:6], match[6:8], match[8:10]
		block, body := Block{Page: path, Language: "sh", Unchecked: excuse[0] >= 0}, indented
		if fenced[0] >= 0 {
			block.Language, body = text[language[0]:language[1]], fenced
		}
		block.Line, block.Text = 1+strings.Count(text[:body[0]], "\n"), text[body[0]:body[1]]
		page.Blocks = append(page.Blocks, block)
	}
	return page
}
