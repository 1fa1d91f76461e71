package cli_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheCommandLineLinksNoHeavyClient(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "cobra") {
		t.Fatalf("go list: %v\n%s", err, out)
	}
	for _, unwanted := range []string{"prometheus", "pulsar", "mysql"} {
		if strings.Contains(string(out), unwanted) {
			t.Errorf("links %s", unwanted)
		}
	}
}
