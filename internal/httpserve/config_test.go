package httpserve

import "testing"

func TestAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"8080": ":8080", ":8080": ":8080", "[::1]:0": "[::1]:0", "localhost:80": "localhost:80",
		"localhost": "", "127.0.0.1": "", "127.0.0.1:65536": "", "http://localhost:80": "",
	} {
		cfg := Config{Address: given}
		if err := cfg.complete(); (err != nil) != (want == "") || err == nil && cfg.Address != want {
			t.Errorf("%q became %q, %v; want %q", given, cfg.Address, err, want)
		}
	}
}
