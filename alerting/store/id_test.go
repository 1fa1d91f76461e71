package store_test

import (
	"testing"

	"github.com/tocsin/tocsin/alerting/store"
)

func TestParseID(t *testing.T) {
	id := store.ID{0xab, 15: 1}
	if got, err := store.ParseID(id.String()); got != id || err != nil {
		t.Errorf("got %s, %v, want %s", got, err, id)
	}
	for _, text := range []string{"", "ab", id.String() + "00", "z" + id.String()[1:]} {
		if _, err := store.ParseID(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
