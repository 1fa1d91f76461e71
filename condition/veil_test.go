package condition_test

import (
	"strings"
	"testing"

	"github.com/tocsin/tocsin/condition"
)

func TestVeilHidesVariables(t *testing.T) {
	veil := condition.NewVeil(
		condition.Variable{Name: "KEY", Value: "a&b c<d"},
		condition.Variable{Name: "PIN", Value: "47"},
		condition.Variable{Name: "LONG", Value: strings.Repeat("z", 2000)},
	)
	for _, c := range [][2]string{
		{veil.Hide(`a&b c<d a%26b+c%3Cd a%26b%20c%3Cd a&amp;b c&lt;d`), "${KEY} ${KEY} ${KEY} ${KEY}"},
		{veil.Hide(`47 "47"`), `47 "${PIN}"`},
		{veil.HideWords("pin=47, not 470 or 1.47"), "pin=${PIN}, not 470 or 1.47"},
		{veil.HideStart("one a&b c<d two a&b c"), "one ${KEY} two "},
		{veil.HideStart("nothing to hide"), "nothing to hide"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
