package mysql

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func afterMessages(n int) position { return position{Log: logPlace{File: "log", Offset: uint32(n)}} }

func TestTheSafePositionIsTheLastMarkWithNothingUnsettledBeforeIt(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const first = 100
		out, marks := newOutbox(afterMessages(0), first), []int{0}
		var settled []bool
		rt.Repeat(map[string]func(*rapid.T){
			"add": func(*rapid.T) {
				_ = out.add(t.Context(), source.Message{})
				settled = append(settled, false)
			},
			"mark": func(*rapid.T) {
				out.mark(afterMessages(len(settled)))
				marks = append(marks, len(settled))
			},
			"settle": func(rt *rapid.T) {
				i := rapid.IntRange(-1, len(settled)).Draw(rt, "message")
				result := source.Result{Message: source.Message{Handle: uint64(first + i)}}
				if rapid.Bool().Draw(rt, "refused") {
					result.Err = errors.New("refused")
				} else if i >= 0 && i < len(settled) {
					settled[i] = true
				}
				out.settle([]source.Result{result})
			},
			"": func(rt *rapid.T) {
				want := 0
				for _, end := range marks {
					if !slices.Contains(settled[:end], false) {
						want = end
					}
				}
				if safe, _ := out.progress(); int(safe.Log.Offset) != want {
					rt.Fatalf("safe after %d messages, want %d", safe.Log.Offset, want)
				}
			},
		})
	})
}

func TestAFeedWaitsForTheReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		out, added := newOutbox(position{}, 0), 0
		for out.add(ctx, source.Message{Data: make([]byte, maxReadyBytes/4)}) == nil {
			added++
		}
		if added != 4 {
			t.Errorf("it took %d messages that nobody read, want 4", added)
		}
	})
}

// A flakyPosition fails its first save, and counts them all.
type flakyPosition struct {
	source.Position
	saves int
}

func (p *flakyPosition) Save(ctx context.Context, data []byte) error {
	if p.saves++; p.saves == 1 {
		return errors.New("the store is down")
	}
	return p.Position.Save(ctx, data)
}

func TestSavesAreSpacedAndRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		state := sourcetest.NewState(t)
		store := &flakyPosition{Position: state.Position}
		state.Position = store
		s := &session{state: state, out: newOutbox(position{}, 0)}
		s.life, s.cancel = context.WithCancel(t.Context())
		s.workers.Go(s.keepSaving)
		expectSaved := func(n int) {
			t.Helper()
			data, _ := store.Load(t.Context())
			if p, _ := decodePosition(data); int(p.Log.Offset) != n {
				t.Errorf("the store has %s, want offset %d", data, n)
			}
		}
		s.out.mark(afterMessages(1))
		time.Sleep(2 * saveEvery)
		expectSaved(1)
		for n := range 1000 {
			s.out.mark(afterMessages(n))
			time.Sleep(saveEvery / 100)
		}
		s.stop()
		expectSaved(999)
		if store.saves > 14 {
			t.Errorf("%d saves in twelve intervals", store.saves)
		}
	})
}
