package pulsartest_test

import (
	"strconv"
	"testing"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/log"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/internal/pulsartest"
)

// The drivers' tests cover the rest of the protocol.
func TestCumulativeAckAndUnsubscribe(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	b := pulsartest.Start(t, pulsartest.Options{})
	client, err := pulsar.NewClient(pulsar.ClientOptions{URL: b.URL, Logger: log.DefaultNopLogger(), MetricsRegisterer: prometheus.NewRegistry()})
	check(err)
	defer client.Close()
	consumer, err := client.Subscribe(pulsar.ConsumerOptions{Topic: "persistent://public/default/t", SubscriptionName: "s", AckWithResponse: true})
	check(err)
	for i := range 5 {
		b.Publish("t", pulsartest.Message{Payload: []byte(strconv.Itoa(i))})
	}
	var third pulsar.Message
	for range 3 {
		third, err = consumer.Receive(t.Context())
		check(err)
	}
	check(consumer.AckCumulative(third))
	if got := b.Subscription("t", "s"); string(third.Payload()) != "2" || got.Backlog != 2 {
		t.Errorf("acknowledging up to %s left %+v", third.Payload(), got)
	}
	check(consumer.Unsubscribe())
	if b.Subscription("t", "s").Exists {
		t.Error("the subscription outlived Unsubscribe")
	}
}
