package logs_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/internal/logs"
)

func TestRepeatsAreCountedNotWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := logs.Throttle(slog.New(slog.NewTextHandler(&out, nil)))
		for i := range 100 {
			log.With("n", i).Warn("again")
		}
		log.Warn("other")
		time.Sleep(10 * time.Second)
		log.Warn("again")
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 7 || !strings.HasSuffix(lines[5], "other") || !strings.HasSuffix(lines[6], "similar_not_logged=95") {
			t.Fatalf("got:\n%s", out.String())
		}
	})
}
