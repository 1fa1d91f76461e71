package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/manual"
)

const (
	repository = "../.."
	modulePath = "github.com/tocsin/tocsin"
)

func TestProgramsPrintWhatThePagesSay(t *testing.T) {
	t.Parallel()
	for _, page := range manual.Pages(t, repository) {
		found := programs(t, page)
		if page.Path == "README.md" && len(found) == 0 {
			t.Error("the README has no whole program")
		}
		for _, p := range found {
			dir := t.TempDir()
			source, built := filepath.Join(dir, "main.go"), filepath.Join(dir, "program.exe")
			writeFile(t, source, p.Text)
			shell{t: t, dir: repository}.run("go", "build", "-o", built, source)
			p.wantOutput(t, shell{t: t, dir: dir}.run(built))
		}
	}
}

// A program is a block of package main, and the block after it, which is what it prints.
type program struct {
	manual.Block
	output string
}

func isProgram(b manual.Block) bool {
	return b.Language == "go" && strings.HasPrefix(b.Text, "package main\n")
}

func programs(t *testing.T, page manual.Page) (found []program) {
	t.Helper()
	for i, block := range page.Blocks {
		if !isProgram(block) || block.Unchecked {
			continue
		}
		if i+1 == len(page.Blocks) || page.Blocks[i+1].Language != "text" {
			t.Fatalf("%s: follow the program with what it prints, as a block of text", block)
		}
		found = append(found, program{block, strings.TrimSpace(page.Blocks[i+1].Text)})
	}
	return found
}

func (p program) wantOutput(t *testing.T, got string) {
	t.Helper()
	if got != p.output {
		t.Errorf("%s prints\n%s\nand the page says\n%s", p, got, p.output)
	}
}

// A shell runs commands in a directory, with more variables than the process has.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// run returns the command's standard output, trimmed.
func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir, cmd.Stderr = s.dir, &stderr
	cmd.Env = append(cmd.Environ(), s.env...)
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
