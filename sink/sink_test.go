package sink_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/tocsin/tocsin/sink"
)

var errBusy = errors.New("busy")

func TestMarksSurviveWrapping(t *testing.T) {
	for _, c := range []struct {
		err              error
		permanent, slows bool
		wait             time.Duration
	}{
		{err: errBusy},
		{err: sink.Permanent(errBusy), permanent: true},
		{err: sink.RetryAfter(errBusy, time.Minute), slows: true, wait: time.Minute},
		{err: sink.RetryAfter(errBusy, -time.Minute), slows: true},
	} {
		err := fmt.Errorf("sending: %w", c.err)
		wait, slows := sink.RetryDelay(err)
		if sink.IsPermanent(err) != c.permanent || slows != c.slows || wait != c.wait {
			t.Errorf("%+v: got permanent %v, and a wait of %v, %v", c, sink.IsPermanent(err), wait, slows)
		}
		if !errors.Is(err, errBusy) || err.Error() != "sending: busy" {
			t.Errorf("the mark hides its cause: %v", err)
		}
	}
}

func TestSuccessCannotBeMarked(t *testing.T) {
	if err := errors.Join(sink.Permanent(nil), sink.RetryAfter(nil, time.Second)); err != nil {
		t.Error(err)
	}
}

func ExampleFunc() {
	var pager sink.Sink = sink.Func(func(_ context.Context, n sink.Notification) error {
		if len(n.Body) > 16 {
			return sink.Permanent(errors.New("too long for a pager"))
		}
		fmt.Printf("%s: %s\n", n.Rule, n.Body)
		return nil
	})

	for _, text := range []string{"disk full", "the disk is very nearly full"} {
		if err := pager.Send(context.Background(), sink.Notification{Rule: "disk", Body: []byte(text)}); sink.IsPermanent(err) {
			fmt.Println("dead letter:", err)
		}
	}
	// Output:
	// disk: disk full
	// dead letter: too long for a pager
}
