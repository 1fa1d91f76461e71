package pagerduty_test

import (
	"fmt"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/pagerduty"
)

func Example() {
	out, err := pagerduty.New(pagerduty.Config{URL: "https://pager.example/v2/enqueue", RoutingKey: "0123456789abcdef0123456789abcdef"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer out.Close()

	shown, err := out.Preview(sink.Notification{Incident: "pump-7", Resolved: true})
	fmt.Println(string(shown.Body), err)
	// Output: {"routing_key":"REDACTED","event_action":"resolve","dedup_key":"pump-7"} <nil>
}
