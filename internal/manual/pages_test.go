package manual_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/manual"
)

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan    = regexp.MustCompile("``.+?``|`[^`\n]+`")
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func TestLinksResolve(t *testing.T) {
	pages, anchors := manual.Pages(t, repository), map[string]bool{}
	for _, page := range pages {
		for _, match := range heading.FindAllStringSubmatch(page.Prose, -1) {
			anchors[page.Path+"#"+strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")] = true
		}
	}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(page.Prose, ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			name, anchor, hasAnchor := strings.Cut(match[1], "#")
			target := page.Path
			if name != "" {
				target = path.Join(path.Dir(page.Path), name)
			}
			if _, err := os.Stat(path.Join(repository, target)); err != nil || hasAnchor && !anchors[target+"#"+anchor] {
				t.Errorf("%s links to %s, which is not there", page.Path, match[1])
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	pages := manual.Pages(t, repository)
	for _, page := range pages[1:] {
		if !strings.Contains(pages[0].Prose, "]("+page.Path+")") {
			t.Errorf("the README does not link to %s", page.Path)
		}
	}
}

func TestPackagesInCommandsExist(t *testing.T) {
	command, directory := regexp.MustCompile(`(?m)\bgo (?:run|test|install|build)(?: -C (\S+))?(.*)`), regexp.MustCompile(` (\./[\w/-]+)`)
	for _, block := range manual.Blocks(t, repository, "sh") {
		for _, line := range command.FindAllStringSubmatch(block.Text, -1) {
			for _, match := range directory.FindAllStringSubmatch(line[2], -1) {
				if _, err := os.Stat(path.Join(repository, line[1], match[1])); err != nil {
					t.Errorf("%s: %v", block, err)
				}
			}
		}
	}
}

// Jobs and the runner's command lines are checked in examples/tocsin, and statements in condition/epl.
func TestEveryBlockIsCheckedOrSaysWhyNot(t *testing.T) {
	commandLine := regexp.MustCompile(`^\s*(\w+=\S+ )*(#|(tocsin|go|git|cd|env|export|source|curl|docker|helm|kubectl) )`)
	for _, page := range manual.Pages(t, repository) {
		for i, block := range page.Blocks {
			checked := slices.Contains([]string{"go", "yaml", "json", "console", "condition", "coffee", "sql"}, block.Language)
			switch block.Language {
			case "sh":
				checked = commandLine.MatchString(block.Text)
			case "text":
				checked = i > 0 && isProgram(page.Blocks[i-1])
			}
			if !checked && !block.Unchecked {
				t.Errorf("%s: no test checks this block; say why on the line before it: <!-- unchecked: WHY -->", block)
			}
		}
	}
}
