package veil_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/internal/veil"
)

func TestVeilHidesVariables(t *testing.T) {
	v := veil.New(map[string]string{"KEY": "a&b c<d", "PIN": "47", "LONG": strings.Repeat("z", 2000)})
	for _, c := range [][2]string{
		{v.Hide(`a&b c<d a%26b+c%3Cd a%26b%20c%3Cd a&amp;b c&lt;d`), "${KEY} ${KEY} ${KEY} ${KEY}"},
		{v.Hide(`47 "47"`), `47 "${PIN}"`},
		{v.HideWords("pin=47, not 470 or 1.47"), "pin=${PIN}, not 470 or 1.47"},
		{v.HideStart("one a&b c<d two a&b c"), "one ${KEY} two "},
		{v.HideStart("nothing to hide"), "nothing to hide"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestShowLeavesNoPartOfAVariable(t *testing.T) {
	const secret = "QRSTUVWXYZ"
	v := veil.New(map[string]string{"s": secret})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{secret, "a", "é"})).Draw(t, "parts"), "")
		if shown := v.Show(text, rapid.IntRange(0, 60).Draw(t, "limit")); strings.ContainsAny(shown, secret) {
			t.Fatalf("shows %q", shown)
		}
	})
}
