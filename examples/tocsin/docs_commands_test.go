package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/manual"
)

// A usage is what --help says of a command.
type usage struct {
	path     []string
	text     string
	commands map[string]usage
}

func usageOf(t *testing.T, path ...string) usage {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "tocsin", append(slices.Clone(path), "--help")...).Output()
	if err != nil {
		t.Fatalf("tocsin %s: %v", path, err)
	}
	u := usage{path, string(out), map[string]usage{}}
	_, commands, _ := strings.Cut(u.text, "Available Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for line := range strings.Lines(commands) {
		name := strings.Fields(line)[0]
		u.commands[name] = usageOf(t, append(slices.Clone(path), name)...)
	}
	return u
}

// all returns the command and those beneath it.
func (u usage) all() []usage {
	found := []usage{u}
	for _, command := range u.commands {
		found = append(found, command.all()...)
	}
	return found
}

func (u usage) hasFlag(flag string) bool {
	return regexp.MustCompile(`(?m)^ +(-\w, )?` + flag + `[ ,]`).MatchString(u.text)
}

// unknown returns the words that should be a command or a flag, and are not. A word may be choices: list|show.
func (u usage) unknown(words []string) (found []string) {
	if len(u.commands) > 0 && len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		for name := range strings.SplitSeq(strings.ReplaceAll(words[0], `\`, ""), "|") {
			if command, exists := u.commands[name]; exists {
				found = append(found, command.unknown(words[1:])...)
			} else {
				found = append(found, name)
			}
		}
		return found
	}
	for _, word := range words {
		if flag := regexp.MustCompile(`^\[?(--?\w[\w-]*)`).FindStringSubmatch(word); flag != nil && !u.hasFlag(flag[1]) {
			found = append(found, flag[1])
		}
	}
	return found
}

func TestHelpAndTheDocs(t *testing.T) {
	t.Parallel()
	root := usageOf(t)
	t.Run("every command has examples", func(t *testing.T) {
		for _, command := range root.all() {
			if !strings.Contains(command.text, "\nExamples:\n") {
				t.Errorf("tocsin %s has no example", command.path)
			}
		}
	})
	t.Run("the docs name real commands and flags", func(t *testing.T) {
		commandLine, loneFlag := regexp.MustCompile("(?:^|[\\s(`])tocsin +([a-z-][^#)`\n]*)"), regexp.MustCompile("`(--\\w[\\w-]*)")
		for _, page := range manual.Pages(t, repository) {
			text := page.Prose
			for _, block := range page.Blocks {
				if block.Language == "sh" || block.Language == "console" {
					text += strings.ReplaceAll(block.Text, "\\\n", "")
				}
			}
			for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
				line, _, _ := strings.Cut(match[1], " | ")
				if words := root.unknown(strings.Fields(line)); len(words) > 0 {
					t.Errorf("%s: tocsin %s: there is no %s", page.Path, line, words)
				}
			}
			for _, match := range loneFlag.FindAllStringSubmatch(page.Prose, -1) {
				if match[1] != "--set" && !slices.ContainsFunc(root.all(), func(u usage) bool { return u.hasFlag(match[1]) }) { // that is Helm's
					t.Errorf("%s: no command has %s", page.Path, match[1])
				}
			}
		}
	})
}

func TestTranscriptsInTheDocs(t *testing.T) {
	t.Parallel()
	transcript := regexp.MustCompile(`(?s)^\$ echo '([^']*)' \| tocsin ((?:explain|try) [^\n]*)\n(.*)`)
	for _, block := range manual.Blocks(t, repository, "console") {
		match := transcript.FindStringSubmatch(block.Text)
		if match == nil {
			t.Fatalf("%s: want an event piped to explain or try, and the output", block)
		}
		cmd := exec.CommandContext(t.Context(), "tocsin", strings.Fields(match[2])...)
		cmd.Dir, cmd.Stdin = docsJob(t), strings.NewReader(match[1])
		if out, err := cmd.Output(); err != nil || strings.TrimSpace(string(out)) != strings.TrimSpace(match[3]) {
			t.Errorf("%s: %v, and the output is\n%s", block, err, out)
		}
	}
}
