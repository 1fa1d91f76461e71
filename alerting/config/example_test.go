package config_test

import (
	"fmt"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source/redis"
)

func Example() {
	var registry config.Registry
	config.AddSource(&registry, "redis", redis.New)
	config.AddSink(&registry, "http", http.New)
	opts := config.Options{Files: []string{"testdata/devices.yaml"}}

	_, err := registry.Load(opts)
	fmt.Println(err)

	opts.Environ = []string{"CRM_TOKEN=example"}
	job, err := registry.Load(opts)
	if err != nil {
		fmt.Println(err)
		return
	}
	// With a Store, job.Config is ready for alerting.New.
	fmt.Println(job.Reads[0].Endpoint, job.Sends[0])
	// Output:
	// testdata/devices.yaml:8:32: sinks.crm.http.headers.Authorization: the variable CRM_TOKEN is not set
	// {devices redis 127.0.0.1:6379 stream device_events group alerts} {crm http https://crm.example}
}
