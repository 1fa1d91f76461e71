package prose

import "testing"

func TestProse(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0, "rule"), "0 rules"},
		{Count(1, "rule"), "1 rule"},
		{Shorten("café", 5), "café"},
		{Shorten("café", 4), "caf…"},
		{Shorten("é", 0), "…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
