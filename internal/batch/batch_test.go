package batch_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/internal/batch"
)

// start calls Do in the background, and returns once the call has taken its place.
func start(ctx context.Context, b *batch.Batcher[int], item int) <-chan error {
	done := make(chan error, 1)
	go func() { done <- b.Do(ctx, item) }()
	synctest.Wait()
	return done
}

// recording returns a Batcher whose flushes take a second.
func recording(limit int, flushed *[][]int) *batch.Batcher[int] {
	return batch.New(limit, func(_ context.Context, items []int, _ []error) error {
		*flushed = append(*flushed, slices.Clone(items))
		time.Sleep(time.Second)
		return nil
	})
}

func TestCallsPileUpOnlyBehindABusyFlush(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var flushed [][]int
		b, began := recording(3, &flushed), time.Now()
		var last <-chan error
		for i := range 6 {
			last = start(t.Context(), b, i)
		}
		if err := <-last; err != nil {
			t.Fatal(err)
		}
		if want := [][]int{{0}, {1, 2, 3}, {4, 5}}; !reflect.DeepEqual(flushed, want) {
			t.Errorf("flushed %v, want %v", flushed, want)
		}
		if took := time.Since(began); took != 3*time.Second {
			t.Errorf("took %v, want only the 3s of the flushes", took)
		}
	})
}

func TestEachItemHasItsOwnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		own, shared := errors.New("own"), errors.New("shared")
		b := batch.New(10, func(_ context.Context, items []int, errs []error) error {
			time.Sleep(time.Second)
			if len(items) == 1 {
				return nil
			}
			errs[0] = own
			return shared
		})
		calls := []<-chan error{start(t.Context(), b, 0), start(t.Context(), b, 1), start(t.Context(), b, 2)}
		for i, want := range []error{nil, own, shared} {
			if err := <-calls[i]; !errors.Is(err, want) {
				t.Errorf("item %d: got %v, want %v", i, err, want)
			}
		}
	})
}

func TestACallerThatLeavesTheQueueIsNotFlushed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var flushed [][]int
		b, began := recording(10, &flushed), time.Now()
		ctx, cancel := context.WithCancel(t.Context())
		start(t.Context(), b, 0)
		leaves, stays := start(ctx, b, 1), start(t.Context(), b, 2)
		cancel()
		for _, err := range []error{<-leaves, b.Do(ctx, 3)} {
			if !errors.Is(err, context.Canceled) || time.Since(began) > 0 {
				t.Errorf("got %v after %v, want cancellation at once", err, time.Since(began))
			}
		}
		if err := <-stays; err != nil {
			t.Error(err)
		}
		if want := [][]int{{0}, {2}}; !reflect.DeepEqual(flushed, want) {
			t.Errorf("flushed %v, want %v", flushed, want)
		}
	})
}

func TestAFlushEndsWhenItsLastCallerLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan time.Time, 2)
		b := batch.New(10, func(ctx context.Context, _ []int, _ []error) error {
			<-ctx.Done()
			ended <- time.Now()
			return ctx.Err()
		})
		began := time.Now()
		for i := range 3 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i+1)*time.Second)
			defer cancel()
			start(ctx, b, i)
		}
		for _, want := range []time.Duration{time.Second, 3 * time.Second} {
			if got := (<-ended).Sub(began); got != want {
				t.Errorf("a flush ended after %v, want %v", got, want)
			}
		}
	})
}
