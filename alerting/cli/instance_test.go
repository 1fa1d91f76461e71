package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInstanceNames(t *testing.T) {
	// Not even root can make a directory beneath a file.
	blocked := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		dataDir, tempDir string
		stable           bool
	}{
		"writable":         {t.TempDir(), blocked, true},
		"only temporary":   {filepath.Join(blocked, "data"), t.TempDir(), true},
		"nothing writable": {filepath.Join(blocked, "data"), blocked, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", c.tempDir)
			t.Setenv("TMP", c.tempDir)
			claim := func(dir string) (string, func()) {
				name, release, err := claimInstance(dir)
				if (err == nil) != c.stable {
					t.Fatalf("got the error %v", err)
				}
				t.Cleanup(release)
				return name, release
			}
			first, stop := claim(c.dataDir)
			second, _ := claim(c.dataDir)
			elsewhere, _ := claim(filepath.Join(c.dataDir, "other"))
			stop()
			restarted, _ := claim(c.dataDir)
			if first == second || first == elsewhere || (restarted == first) != c.stable {
				t.Errorf("first %s, second %s, elsewhere %s, restarted %s", first, second, elsewhere, restarted)
			}
		})
	}
}
