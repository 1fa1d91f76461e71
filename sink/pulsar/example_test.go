package pulsar_test

import (
	"fmt"
	"log"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/pulsar"
)

func Example() {
	out, err := pulsar.New(pulsar.Config{URL: "pulsar://broker.example:6650", Topic: "persistent://ops/alarms/critical"})
	if err != nil {
		log.Fatal(err)
	}
	defer out.Close()

	n, _ := out.Preview(sink.Notification{OrderKey: "router-7", Body: []byte(`{"state":"down"}`)})
	fmt.Println(n.Method, n.URL, n.OrderKey, string(n.Body))
	// Output: SEND persistent://ops/alarms/critical router-7 {"state":"down"}
}
