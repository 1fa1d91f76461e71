package sinktest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
)

var errBusy = errors.New("busy")

func TestRecorderConforms(t *testing.T) {
	sinktest.Run(t, func(*testing.T) sinktest.Fixture {
		r := new(sinktest.Recorder)
		return sinktest.Fixture{
			Open: func() (sink.Sink, error) { return r, nil },
			Received: func() (bodies [][]byte, _ error) {
				for _, n := range r.Delivered() {
					bodies = append(bodies, n.Body)
				}
				return bodies, nil
			},
			Break: func() func() { return r.Break(errBusy) },
			Stall: r.Stall,
		}
	})
}

func TestRecorderFollowsItsScript(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := sinktest.Script(errBusy, nil, errBusy), time.Now()
		go func() {
			body := []byte{0}
			for _, body[0] = range []byte("abcd") {
				time.Sleep(time.Minute)
				_ = r.Send(t.Context(), sink.Notification{Body: body})
			}
		}()
		if err := r.Wait(t.Context(), 2); err != nil || time.Since(start) != 4*time.Minute {
			t.Errorf("Wait returned %v after %v", err, time.Since(start))
		}
		if got := r.Bodies(); !slices.Equal(got, []string{"b", "d"}) {
			t.Errorf("got %q", got)
		}
		if a := r.Attempts(); len(a) != 4 || !errors.Is(a[2].Err, errBusy) || a[2].At.Sub(start) != 3*time.Minute {
			t.Errorf("got %+v", a)
		}
	})
}

func TestRecorderStallsUntilResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r sinktest.Recorder
		resume := r.Stall()
		go func() { _ = r.Send(t.Context(), sink.Notification{}) }()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := r.Wait(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v while stalled", err)
		}
		resume()
		if err := r.Wait(t.Context(), 1); err != nil {
			t.Error(err)
		}
	})
}

func ExampleFailOnce() {
	out := sinktest.FailOnce(errors.New("busy"))
	for range 2 {
		fmt.Println(out.Send(context.Background(), sink.Notification{Body: []byte("disk full")}))
	}
	fmt.Println(len(out.Attempts()), out.Bodies())
	// Output:
	// busy
	// <nil>
	// 2 [disk full]
}
