package source_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/sourcetest"
)

func TestPushConforms(t *testing.T) {
	sourcetest.Run(t, func(*testing.T) sourcetest.Fixture {
		push := source.NewPush()
		return sourcetest.Fixture{Open: func() (source.Source, error) { return push, nil }, Publish: push.Submit}
	})
}

// start runs submit until it blocks, and returns where its outcome will be.
func start(submit func() error) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- submit() }()
	synctest.Wait()
	return outcome
}

func read(t *testing.T, push *source.Push, want int) []source.Message {
	t.Helper()
	dst := make([]source.Message, 16)
	n, err := push.Read(t.Context(), dst)
	if n != want || err != nil {
		t.Fatalf("Read returned %d, %v, want %d messages", n, err, want)
	}
	return dst[:n]
}

func ack(t *testing.T, push *source.Push, m source.Message, outcome error) {
	t.Helper()
	if err := push.Ack(t.Context(), []source.Result{{Message: m, Err: outcome}}); err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
}

func TestPushCopiesAndWaitsForTheOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		push := source.NewPush()
		sent := source.Message{ID: "a", Stream: "s", Data: []byte(`[1]`), Headers: event.Fields{{Name: "k", Value: "v"}}}
		outcome := start(func() error { return push.SubmitMessage(t.Context(), sent) })
		got := read(t, push, 1)[0]
		sent.Data[1], sent.Headers[0].Value = '2', "changed"
		if got.ID != "a" || got.Stream != "s" || string(got.Data) != `[1]` || got.Headers[0].Value != "v" {
			t.Errorf("got %+v", got)
		}
		if synctest.Wait(); len(outcome) > 0 {
			t.Fatal("SubmitMessage returned before the message was settled")
		}
		ack(t, push, got, nil)
		if err := <-outcome; err != nil {
			t.Error(err)
		}
	})
}

func TestPushHandsOverSubmissionsTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		push, errFull := source.NewPush(), errors.New("full")
		one := start(func() error { return push.Submit(t.Context(), []byte(`1`)) })
		many := start(func() error {
			return push.SubmitBatch(t.Context(), []source.Message{{Data: []byte(`2`)}, {Data: []byte(`3`)}})
		})
		m := read(t, push, 3)
		ack(t, push, m[2], errFull)
		ack(t, push, m[2], errFull)
		ack(t, push, m[0], nil)
		if err := <-one; err != nil || len(many) > 0 {
			t.Fatalf("got %v, and %d outcomes for the unfinished batch", err, len(many))
		}
		ack(t, push, m[1], nil)
		if err := <-many; !errors.Is(err, errFull) {
			t.Errorf("got %v, want %v", err, errFull)
		}
	})
}

func TestPushRefusesWhatIsNotJSON(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		push := source.NewPush()
		if _, ok := errors.AsType[*event.SyntaxError](push.Submit(t.Context(), nil)); !ok {
			t.Error("no data was not a syntax error")
		}
		err := push.SubmitBatch(t.Context(), []source.Message{{Data: []byte(`{}`)}, {Data: []byte(`{a}`)}})
		if err == nil || !strings.HasPrefix(err.Error(), "message 2 of 2: invalid JSON at byte 2") {
			t.Errorf("got %v", err)
		}
		if err := push.SubmitBatch(t.Context(), nil); err != nil {
			t.Errorf("an empty batch: %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if n, err := push.Read(ctx, make([]source.Message, 1)); n != 0 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Read returned %d, %v", n, err)
		}
	})
}

func TestPushForgetsACallerWhoLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		push := source.NewPush()
		ctx, cancel := context.WithCancel(t.Context())
		taken := start(func() error { return push.Submit(ctx, []byte(`1`)) })
		first := read(t, push, 1)[0]
		queued := start(func() error { return push.Submit(ctx, []byte(`2`)) })
		stays := start(func() error { return push.Submit(t.Context(), []byte(`3`)) })
		cancel()
		if a, b := <-taken, <-queued; !errors.Is(a, context.Canceled) || !errors.Is(b, context.Canceled) {
			t.Errorf("got %v and %v", a, b)
		}
		ack(t, push, first, nil)
		last := read(t, push, 1)[0]
		ack(t, push, last, nil)
		if err := <-stays; err != nil || string(last.Data) != `3` {
			t.Errorf("got %s, %v", last.Data, err)
		}
	})
}

func TestOfferRecallsOnlyWhatIsUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		push := source.NewPush()
		reading, stop := context.WithCancel(t.Context())
		offer := func(n int) <-chan error {
			return start(func() error { return push.Offer(reading, make([]source.Message, n), time.Second) })
		}
		taken := offer(1)
		first := read(t, push, 1)[0]
		begun := offer(17)
		part := read(t, push, 16)
		if err := <-offer(1); !errors.Is(err, source.ErrUnread) {
			t.Errorf("past its patience, an unread offer got %v", err)
		}
		part = append(part, read(t, push, 1)...)
		queued := offer(1)
		stop()
		if a, b := <-queued, <-offer(1); !errors.Is(a, source.ErrUnread) || !errors.Is(b, source.ErrUnread) {
			t.Errorf("once reading ended, got %v and %v", a, b)
		}
		for _, m := range append(part, first) {
			ack(t, push, m, nil)
		}
		if err := errors.Join(<-taken, <-begun); err != nil {
			t.Errorf("what was read and settled got %v", err)
		}
	})
}

func TestClosingAPushLeavesNobodyWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		push := source.NewPush()
		submit := func() error { return push.Submit(t.Context(), []byte(`{}`)) }
		waiting := start(submit)
		read(t, push, 1)
		reading := start(func() error {
			_, err := push.Read(t.Context(), make([]source.Message, 1))
			return err
		})
		if err := errors.Join(push.Close(), push.Close()); err != nil {
			t.Fatal(err)
		}
		if early, late := <-waiting, submit(); !errors.Is(early, source.ErrClosed) || !errors.Is(late, source.ErrClosed) {
			t.Errorf("got %v and %v, want ErrClosed", early, late)
		}
		if err := <-reading; !errors.Is(err, io.EOF) {
			t.Errorf("Read returned %v, want io.EOF", err)
		}
	})
}
