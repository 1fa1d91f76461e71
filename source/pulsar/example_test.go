package pulsar_test

import (
	"fmt"
	"log"

	"github.com/tocsin/tocsin/source/pulsar"
)

func Example() {
	alarms, err := pulsar.New(pulsar.Config{
		URL:          "pulsar://broker.example:6650",
		Topic:        "persistent://ops/alarms/all",
		Subscription: "paging",
		Type:         pulsar.Exclusive,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer alarms.Close()

	fmt.Println("one replica at a time:", alarms.Traits().Sole)
	// Output: one replica at a time: true
}
