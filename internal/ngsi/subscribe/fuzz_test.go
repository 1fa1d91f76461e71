package subscribe

import (
	"os"
	"testing"
)

// FuzzDecode takes its input as the saved subscriptions, and as the lifetime that a provider grants.
func FuzzDecode(f *testing.F) {
	saved, err := os.ReadFile("testdata/position-1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(saved)
	f.Add([]byte("P1Y2M3DT4H5M6.5S"))
	f.Add([]byte("P999Y"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if lifetime := parseDuration(string(data)); lifetime < 0 {
			t.Errorf("%s lasts %v", data, lifetime)
		}
		records, _ := decode(data)
		for _, r := range records {
			e, _ := r.Provider.endpoint(nil)
			addressOf(e).LogValue()
			if len(r.Key) != keyLength {
				t.Errorf("got the key %q", r.Key)
			}
		}
	})
}
