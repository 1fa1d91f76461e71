package noise_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting/internal/noise"
)

func settings(t *rapid.T) noise.Settings {
	seconds := func(name string) time.Duration {
		return time.Duration(rapid.IntRange(1, 20).Draw(t, name)) * time.Second
	}
	return noise.Settings{MaxBytes: rapid.Int64Range(1, 10_000).Draw(t, "bytes"), Rules: map[string]noise.Rule{
		"throttle": {ThrottlePer: seconds("per"), ThrottleLimit: rapid.IntRange(1, 3).Draw(t, "limit")},
		"digest":   {DigestFor: seconds("for"), DigestSamples: 2, DigestMax: rapid.IntRange(0, 4).Draw(t, "max")},
		"resolve":  {ThrottlePer: seconds("per"), ThrottleLimit: 1, ResolveWithin: seconds("within"), DedupeFor: seconds("dedupe")},
	}}
}

// A machine that is saved and restored at any moment does as one that is not,
// and every event that is only throttled or digested is counted in one notification.
func TestMachine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, now := settings(t), time.Unix(1e9, 0)
		steady, restored := noise.New(s), noise.New(s)
		var outputs [2][]string
		owed := map[string]int{}
		apply := func(rule string, in noise.Input) {
			for i, m := range []*noise.Machine{steady, restored} {
				err := m.Apply(now, rule, in.Encode(), func(rule string, data []byte) {
					var e struct {
						Alert struct{ Count int } `json:"@alert"`
					}
					if err := json.Unmarshal(data, &e); err != nil {
						t.Fatalf("%v in %s", err, data)
					}
					outputs[i], owed[rule] = append(outputs[i], string(data)), owed[rule]-i*e.Alert.Count
				})
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"event": func(t *rapid.T) {
				rule := rapid.SampledFrom([]string{"throttle", "digest", "resolve"}).Draw(t, "rule")
				in := noise.Input{
					Key: fmt.Sprint(rapid.IntRange(0, 2).Draw(t, "key")), Twin: rapid.Uint64Range(0, 3).Draw(t, "twin"), Route: rapid.Uint64Range(0, 1).Draw(t, "route"),
					Event: []byte(rapid.SampledFrom([]string{`{}`, ` { "a": 1 } `, `[1]`, `"}"`, `{"@alert":{"count":9}}`}).Draw(t, "event")),
				}
				if owed[rule]++; rule == "resolve" && rapid.Bool().Draw(t, "resolves") {
					in.Kind = noise.Resolve
				}
				apply(rule, in)
			},
			"wait": func(t *rapid.T) { now = now.Add(time.Duration(rapid.IntRange(0, 10).Draw(t, "seconds")) * time.Second) },
			"restore": func(t *rapid.T) {
				snapshot, err := restored.Snapshot()
				if restored = noise.New(noise.Settings{}); err != nil || restored.Restore(snapshot) != nil {
					t.Fatalf("cannot save and restore: %v", err)
				}
			},
		})
		apply("", noise.Input{Kind: noise.Flush})
		if !slices.Equal(outputs[0], outputs[1]) {
			t.Fatalf("steady:   %s\nrestored: %s", outputs[0], outputs[1])
		}
		if owed["throttle"] != 0 || owed["digest"] != 0 {
			t.Fatalf("events not accounted for: %v", owed)
		}
		err := steady.Advance(now.Add(time.Minute), nil)
		if _, ok := steady.Next(); ok || err != nil {
			t.Fatal("something is remembered after every period has ended")
		}
	})
}

func TestASnapshotOfManyKeysRestoresThemAll(t *testing.T) {
	const keys = 2500
	m, now := noise.New(noise.Settings{MaxBytes: 1 << 30, Rules: map[string]noise.Rule{"r": {DigestFor: time.Hour}}}), time.Unix(1e9, 0)
	input := func(key int) []byte { return noise.Input{Key: fmt.Sprint(key), Event: []byte(`{}`)}.Encode() }
	for key := range keys {
		if err := m.Apply(now, "r", input(key), nil); err != nil {
			t.Fatal(err)
		}
	}
	snapshot, err := m.Snapshot()
	if m = noise.New(noise.Settings{}); err != nil || m.Restore(snapshot) != nil {
		t.Fatalf("cannot save and restore: %v", err)
	}
	for key := range keys {
		if held := m.Standing("r", input(key)).Held; held != 1 {
			t.Fatalf("key %d holds %d events, want 1", key, held)
		}
	}
	if m.Restore(snapshot[:len(snapshot)-1]) == nil {
		t.Fatal("a snapshot that is cut short was restored")
	}
}
