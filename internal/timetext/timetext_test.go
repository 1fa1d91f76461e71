package timetext

import (
	"math/big"
	"strings"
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
	for _, text := range []string{"2030-03-01T11:00:00Z", "2030-03-01T12:00:00.000+0100", "2030-03-01T12:00:00+01", "2030-03-01T12:00+01:00", "2030-03-01T12:00+0100",
		"2030-03-01t11:00:00z", "2030-03-01 10:00:00-01:00", "2030-03-01 12:00+01"} {
		if got, ok := Instant(text); !ok || !got.Equal(want) {
			t.Errorf("%s is %v, %t", text, got, ok)
		}
	}
	if got, ok := Instant("2030-03-01T11:00:00"); ok {
		t.Errorf("a time with no zone is %v", got)
	}
}

func TestEpoch(t *testing.T) {
	for text, want := range map[string]string{
		"0":                     "1970-01-01T00:00:00Z",
		"-1.5":                  "1969-12-31T23:59:58.5Z",
		"99999999999":           "5138-11-16T09:46:39Z",
		"100000000000":          "1973-03-03T09:46:40Z",
		"001896080400250.5":     "2030-01-31T09:00:00.2505Z",
		"1896080400.1234567891": "2030-01-31T09:00:00.123456789Z1",
		"1896080400000000001.2": "2030-01-31T09:00:00.000000001Z2",
	} {
		if at, finer, ok := Epoch(text); !ok || at.UTC().Format(time.RFC3339Nano)+finer != want {
			t.Errorf("%s is %v and %q, %t, want %s", text, at, finer, ok, want)
		}
	}
	for _, text := range []string{"", "-", ".5", "1e9", "1.2.3", "2030-01-31", "100000000000000000000"} {
		if at, _, ok := Epoch(text); ok {
			t.Errorf("%q is %v, want it refused", text, at)
		}
	}
}

// FuzzText checks each reader against the standard library.
func FuzzText(f *testing.F) {
	for _, text := range []string{"2030-03-01T11:00:00.5Z", "2030-03-01 9:00-0130", "2030-03-01t12:00:00+01", "1896080400250.5", "-7", "1.5d2h", "90s"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := Instant(text)
		if want, wantOK := byEveryLayout(strings.ToUpper(text)); ok && !got.Equal(want) || !ok && wantOK && !strings.Contains(text, "  ") {
			t.Errorf("Instant gives %v, %t, want %v, %t", got, ok, want, wantOK)
		}
		if at, finer, ok := Epoch(text); ok && len(text) < 100 {
			checkEpoch(t, text, at, finer)
		}
		d, ok := Duration(text)
		if want, err := time.ParseDuration(text); err == nil && (!ok || d != want) || err != nil && ok && (d < 0 || !strings.Contains(text, "d")) {
			t.Errorf("Duration gives %v, %t, want %v, %v", d, ok, want, err)
		}
	})
}

func byEveryLayout(text string) (time.Time, bool) {
	for _, l := range layouts {
		if at, err := time.Parse(l.text, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func checkEpoch(t *testing.T, text string, at time.Time, finer string) {
	nanos, _ := new(big.Rat).SetString(text + strings.Repeat("0", strings.Count(text, ".")))
	size, unit := new(big.Rat).Abs(nanos), int64(1e9)
	for ; size.Cmp(big.NewRat(1e11, 1)) >= 0; unit /= 1000 {
		size.Quo(size, big.NewRat(1000, 1))
	}
	nanos.Mul(nanos, big.NewRat(unit, 1))
	got := new(big.Int).Mul(big.NewInt(at.Unix()), big.NewInt(1e9))
	got.Add(got, big.NewInt(int64(at.Nanosecond())))
	if want := new(big.Int).Quo(nanos.Num(), nanos.Denom()); got.Cmp(want) != 0 || nanos.IsInt() != (strings.Trim(finer, "0") == "") {
		t.Errorf("Epoch gives %v ns and %q, want %v", got, finer, nanos.FloatString(9))
	}
}
