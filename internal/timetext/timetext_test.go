package timetext

import (
	"testing"
	"time"
)

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"-90s": -90 * time.Second, "7d": 168 * time.Hour, "1.5d": 36 * time.Hour, "1d30m": 1470 * time.Minute} {
		if got, ok := Duration(text); !ok || got != want {
			t.Errorf("%s is %v, %t, want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "7", "d", "1dh", "1d2", "-1d", "1d-1h", "1h1d", "1d1d", "1.2.3d", "106752d", "106751d24h"} {
		if got, ok := Duration(text); ok {
			t.Errorf("%q is %v, want it refused", text, got)
		}
	}
}

func TestInstant(t *testing.T) {
	want := time.Date(2030, time.March, 1, 11, 0, 0, 0, time.UTC)
	for _, text := range []string{"2030-03-01T11:00:00Z", "2030-03-01T12:00:00.000+0100", "2030-03-01T12:00:00+01", "2030-03-01T12:00+01:00", "2030-03-01T12:00+0100"} {
		if got, ok := Instant(text); !ok || !got.Equal(want) {
			t.Errorf("%s is %v, %t", text, got, ok)
		}
	}
	if got, ok := Instant("2030-03-01T11:00:00"); ok {
		t.Errorf("a time with no zone is %v", got)
	}
}
