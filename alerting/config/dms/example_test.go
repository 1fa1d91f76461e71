package dms_test

import (
	"fmt"
	"os"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/dms"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source/redis"
)

func Example() {
	registry := config.Registry{Formats: []config.Format{dms.Format()}}
	config.AddSource(&registry, "redis", redis.New)
	config.AddSink(&registry, "http", http.New)
	config.AddStore(&registry, "redis", redisstore.New)

	err := registry.Convert(os.Stdout, config.Options{
		Files:   []string{"testdata/history-processor.yaml"},
		Environ: []string{"RX.ALERTING.RULES.0.DESTINATIONS.HTTP.0.RETRIES=2"},
	})
	if err != nil {
		fmt.Println(err)
	}
	// Output:
	// sources:
	//   device_events/alerts@cache:6379/0:
	//     redis:
	//       address: cache:6379
	//       stream: device_events
	//       group: alerts
	// sinks:
	//   http:
	//     http: {}
	// rules:
	//   - from: device_events/alerts@cache:6379/0
	//     when: device.action == 'DELETE'
	//     send:
	//       - to: http
	//         url: https://crm.example/hook
	//         body:
	//           id: __stream__:device.id
	//         retry:
	//           attempts: 3
	// store:
	//   redis:
	//     address: cache:6379
}
