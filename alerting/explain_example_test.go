package alerting_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

func ExampleRehearsal_Explain() {
	engine, err := alerting.New(alerting.Config{
		Store:   memory.New(),
		Streams: []alerting.Stream{{Name: "disks"}},
		Sinks:   map[string]sink.Sink{"pager": sink.Func(func(context.Context, sink.Notification) error { return nil })},
		Rules: []alerting.Rule{{
			Name: "disk-full", From: "disks",
			When: condition.MustCompile("site == 'oslo' AND used > 90"),
			Send: []alerting.Action{{To: "pager"}},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(engine.Rehearse().Explain(source.Message{Stream: "disks", Data: []byte(`{"site": "oslo", "disk": {"used": 97}}`)}))
	// Output:
	// no rule matches, and the nearest is disk-full
	//   stream disks
	//     rule disk-full: no match
	//       no   when all of
	//            yes  site == 'oslo'   (site is "oslo")
	//            no   used > 90   (used is missing)
	//                 hint: used is missing, but the event has disk.used
}
