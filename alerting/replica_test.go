package alerting_test

import (
	"context"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/sink/sinktest"
	"github.com/tocsin/tocsin/source"
)

// replica starts an engine with a link of its own to the bench's store.
func (b *bench) replica(name string, out *sinktest.Recorder, rule alerting.Rule) (*running, *disk) {
	link := &disk{Store: b.disk}
	return b.startWith(alerting.Config{Store: link, Instance: name, Sinks: sinks{"out": out}, Rules: []alerting.Rule{rule}}), link
}

func TestWaitingDeliveriesHaveOneOwner(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		var first, second sinktest.Recorder
		mend := first.Break(errDown)
		_, link := b.replica("a", &first, to("out"))
		b.publishN(3000, "")
		pass(time.Second)
		b.replica("b", &second, to("out"))
		pass(time.Minute)
		want(b, "taken from a live replica", len(second.Attempts()), 0)

		link.down.Store(true)
		pass(12 * time.Second)
		want(b, "taken from one that is cut off", len(second.Delivered()), 3000)

		mend()
		pass(time.Minute)
		link.down.Store(false)
		pass(time.Minute)
		want(b, "sent by the former owner", len(first.Delivered()), 0)
		want(b, "stored", b.waiting(), 0)
	})
}

func TestOutageOfTheStoreMovesNothing(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		var first, second sinktest.Recorder
		first.Break(errDown)
		b.replica("a", &first, to("out"))
		b.publishN(100, "")
		pass(time.Second)
		b.replica("b", &second, to("out"))
		pass(time.Second)
		b.disk.down.Store(true)
		pass(time.Minute)
		b.disk.down.Store(false)
		pass(time.Minute)
		want(b, "taken over", len(second.Attempts()), 0)
	})
}

func TestOrderedRulesHaveOneReader(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		var first, second sinktest.Recorder
		first.Break(errDown)
		leader, link := b.replica("a", &first, ordered(to("out")))
		pass(moment)
		standby, _ := b.replica("b", &second, ordered(to("out")))
		b.publish(`{"key":1,"n":1}`)
		pass(time.Minute)
		want(b, "read by the standby", standby.Stats().Read, 0)

		link.down.Store(true)
		pass(9 * time.Second)
		b.publish(`{"key":1,"n":2}`)
		pass(3 * time.Second)
		want(b, "read by the former leader", leader.Stats().Read, 1)
		want(b, "read by the new", standby.Stats().Read, 1)
		pass(2 * time.Minute) // the first is in its backoff
		wantAll(b, "delivered", second.Bodies(), `{"key":1,"n":1}`, `{"key":1,"n":2}`)
	})
}

func TestStartsWhileTheStoreIsDown(t *testing.T) {
	inBubble(t, func(b *bench) {
		var out sinktest.Recorder
		b.disk.down.Store(true)
		b.publishN(1, "")
		b.start(sinks{"out": &out}, to("out"))
		pass(time.Minute)
		b.disk.down.Store(false)
		pass(time.Second + moment)
		b.wantAcked(1)
	})
}

// A poller is a source that keeps a position and must have one reader.
type poller struct {
	*consumer
	opened chan source.State
}

func (poller) Traits() source.Traits { return source.Traits{Sole: true} }

func (p poller) Open(_ context.Context, state source.State) error {
	p.opened <- state
	return nil
}

func TestPositionPassesWithTheLeaseWhileOtherSourcesAreShared(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		opened := make(chan source.State, 2)
		start := func(name string, own *broker) *running {
			return b.startWith(alerting.Config{Instance: name, Sources: map[string]source.Source{
				"table": poller{b.consumer(), opened}, "own": own.consumer(),
			}})
		}
		leader := start("a", newBroker())
		state := <-opened
		want(b, "sole and leased", state.Sole && state.Leased, true)
		want(b, "save", state.Position.Save(b.Context(), []byte("row 7")), nil)

		shared := newBroker()
		standby := start("b", shared)
		shared.publish(`{}`)
		pass(time.Minute)
		want(b, "the standby reads what can be shared", standby.Stats().Read, 1)
		want(b, "and no more", len(opened), 0)

		want(b, "stop", leader.stop(), nil)
		state = <-opened
		position, err := state.Position.Load(b.Context())
		want(b, "load", err, nil)
		want(b, "position", state.Instance+" "+string(position), "b row 7")
	})
}

func TestOneReplicaKeepsItsLimitsAndDutiesAcrossTwoLeases(t *testing.T) {
	inBubble(t, func(b *bench) {
		b.disk.Store = memory.NewShared()
		var paced sinktest.Recorder
		refusing, finite, own := sinktest.FailOnce(errRefused), newBroker(), newBroker()
		from := func(source, sink string) alerting.Rule {
			return alerting.Rule{From: source, Send: []alerting.Action{{To: sink}}}
		}
		b.startWith(alerting.Config{
			Sources: map[string]source.Source{"in": b.consumer(), "own": own.consumer(), "finite": poller{finite.consumer(), make(chan source.State, 1)}},
			Sinks:   sinks{"paced": &paced, "refusing": refusing}, Limits: map[string]alerting.Limits{"paced": {Rate: 1}},
			Rules: []alerting.Rule{from("in", "paced"), from("finite", "paced"), from("own", "refusing")},
		})
		for _, queue := range []*broker{b.broker, finite} {
			queue.publishN(20, "")
			queue.end()
		}
		own.publish(`1`)
		pass(20*time.Second + moment)
		want(b, "paced", len(paced.Delivered()), 21)
		pass(time.Minute)
		b.replay(dead.Options{})
		want(b, "replayed after the leader's sources ended", len(refusing.Delivered()), 1)
	})
}
