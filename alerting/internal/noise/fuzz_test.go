package noise_test

import (
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/layout"
	"github.com/tocsin/tocsin/alerting/internal/noise"
	"github.com/tocsin/tocsin/alerting/internal/statelog"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/event"
)

// FuzzStoredState replays a snapshot and the inputs after it through a log, and then goes on working.
func FuzzStoredState(f *testing.F) {
	settings := noise.Settings{MaxBytes: 1 << 14, Rules: map[string]noise.Rule{
		"digest":   {DigestFor: time.Minute, DigestSamples: 2, DigestMax: 5},
		"throttle": {ThrottlePer: time.Minute, ThrottleLimit: 1, ResolveWithin: time.Hour, DedupeFor: time.Minute},
	}}
	now := time.Unix(1e9, 0)
	work := func(l *statelog.Log, kinds ...noise.Kind) {
		for i, kind := range kinds {
			for _, rule := range []string{"digest", "throttle"} {
				in := noise.Input{Kind: kind, Key: "k", Twin: uint64(i), Route: 1, Event: []byte(`{"a":1}`)}
				if rule == "digest" {
					in.Headers = event.Fields{{Name: "h", Value: "v"}}
				}
				_ = l.Apply(now, in.Twin, rule, in.Encode(), func(string, []byte) {})
			}
		}
	}
	var saved store.Batch
	l := statelog.New("t", noise.New(settings), new(layout.Sequence))
	work(l, noise.Trigger, noise.Trigger, noise.Alone)
	if err := l.Start(now, &saved, func(string, []byte) {}); err != nil {
		f.Fatal(err)
	}
	work(l, noise.Trigger, noise.Resolve)
	if err := l.Flush(&saved); err != nil {
		f.Fatal(err)
	}
	f.Add(saved.Writes[0].Data, saved.Writes[1].Data, saved.Writes[2].Data)

	f.Fuzz(func(t *testing.T, head, state, inputs []byte) {
		l, mute := statelog.New("t", noise.New(settings), new(layout.Sequence)), func(string, []byte) {}
		if l.Replay([]store.Record{{Data: head}, {Data: state}, {Data: inputs}}) != nil || l.Start(now, new(store.Batch), mute) != nil {
			return
		}
		work(l, noise.Trigger, noise.Resolve, noise.Trigger, noise.Flush)
		if err := l.Advance(now.Add(2*time.Hour), mute); err != nil {
			t.Error(err)
		}
	})
}
