package alerting_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/template"
)

func TestHostsThatEventsChooseAreBounded(t *testing.T) {
	inBubble(t, func(b *bench) {
		const room = 100_000 + 1 // and the place of the one outlet
		var delivered atomic.Int64
		b.start(sinks{"out": sink.Func(func(context.Context, sink.Notification) error {
			delivered.Add(1)
			return nil
		})}, with(to("out"), func(a *alerting.Action) { a.URL = template.Must(template.URL("http://h{{n}}.invalid/")) }))
		b.publishN(room+1, "")
		b.publish(`{"n":0}`)
		pass(time.Second)
		want(b, "delivered", delivered.Load(), room+1)
		if cause := b.onlyDeadLetter(store.RuleFailed).Error; !strings.Contains(cause, "limit of 100000") {
			b.Errorf("the dead letter says %q", cause)
		}
		pass(3 * time.Minute)
		b.publish(`{"n":"new"}`)
		pass(time.Second)
		want(b, "delivered once the idle are forgotten", delivered.Load(), room+2)
	})
}
