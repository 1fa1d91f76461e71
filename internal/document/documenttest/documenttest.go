// Package documenttest writes configuration files for tests.
package documenttest

import (
	"fmt"
	"os"
	"testing"
)

// Files writes the texts to a.yaml, b.yaml and so on in a new working directory,
// so that messages about them are the same on every run, and returns their names.
func Files(t testing.TB, texts ...string) (names []string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for i, text := range texts {
		names = append(names, fmt.Sprintf("%c.yaml", 'a'+i))
		if err := os.WriteFile(names[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return names
}
