package alerting_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAHostLinksOnlyWhatItImports(t *testing.T) {
	const module = "github.com/tocsin/tocsin/"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"alerting", module+"source/redis", module+"sink/http").Output()
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(out), "go-redis") {
		t.Fatalf("the list lacks go-redis:\n%s", out)
	}
	for path := range strings.Lines(string(out)) {
		for _, unwanted := range []string{"pulsar", "cassandra", "gocql", "mysql", "prometheus", "bbolt", "yaml", "cobra"} {
			if strings.Contains(path, unwanted) {
				t.Errorf("links %s", path)
			}
		}
	}
}
