package cepheus_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/cepheus"
	"github.com/tocsin/tocsin/alerting/internal/cepheushost"
	"github.com/tocsin/tocsin/condition/epl"
	logsink "github.com/tocsin/tocsin/sink/log"
	ngsisink "github.com/tocsin/tocsin/sink/ngsi"
	ngsisource "github.com/tocsin/tocsin/source/ngsi"
)

// What the commands make of this format is tested in examples/tocsin.

func Example() {
	registry := config.Registry{Formats: []config.Format{cepheus.Format()}}
	config.AddLanguage(&registry, "epl", epl.New)
	config.AddListener(&registry, "ngsi", ngsisource.New)
	config.AddSink(&registry, "ngsi", ngsisink.New)
	config.AddSink(&registry, "log", logsink.New)

	job, err := registry.Load(config.Options{Files: []string{"testdata/tanks.json"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(job.Reads[0].Description, job.Reads[0].Into)
	fmt.Println(job.Sends)
	// Output:
	// ngsi :9090 [Leak Refill Tank]
	// [{Leak at broker.example:1026 harbour ngsi http://broker.example:1026} {Refill in the log log}]
}

func TestAddress(t *testing.T) {
	for host, want := range map[string]string{
		"http://localhost:8080":         "127.0.0.1:8080",
		"HTTP://LocalHost:8080/ignored": "127.0.0.1:8080",
		"http://127.0.0.2:81":           "127.0.0.2:81",
		"http://[::1]:81":               "[::1]:81",
		"http://localhost.example:81":   ":81",
		"http://192.0.2.7":              ":80",
		"https://cep.example":           ":443",
		"localhost:8080":                "",
		"http://:8080":                  "",
	} {
		if got, err := cepheushost.Address(host); got != want || (want == "") != (err != nil && strings.Contains(err.Error(), "must be a URL")) {
			t.Errorf("%s: got %q and %v, want %q", host, got, err, want)
		}
	}
}
