package alerting_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sinktest"
)

// A mailer is a sink with a list of recipients, some of whom are away.
type mailer struct {
	*sinktest.Recorder
	list, away []string
}

func (m mailer) Recipients(sink.Notification) ([]string, error) {
	if m.list == nil {
		return nil, errors.New("nobody")
	}
	return m.list, nil
}

func (m mailer) Send(ctx context.Context, n sink.Notification) error {
	if slices.Contains(m.away, n.Recipient) {
		return errDown
	}
	return m.Recorder.Send(ctx, n)
}

func TestEachRecipientIsADeliveryOfItsOwn(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		run := func(list []string, away ...string) {
			e := b.start(sinks{"out": mailer{&out, list, away}}, to("out"))
			pass(time.Minute)
			want(b, "stop", e.stop(), nil)
		}
		b.publish(`{}`)
		run(nil)
		b.onlyDeadLetter(store.RuleFailed)
		b.replay(dead.Options{})
		run([]string{"a", "b", "a", "c"}, "b", "c")
		run([]string{"new", "c", "a"})
		b.onlyDeadLetter(store.Orphaned)

		got := out.Delivered()
		want(b, "delivered", len(got), 2)
		want(b, "to", got[0].Recipient+got[1].Recipient, "ac")
		want(b, "keys differ", got[0].IdempotencyKey != got[1].IdempotencyKey, true)
	})
}
