// Canal publishes the changes to Event.Events to a Pulsar topic, as Oracle's Event
// Canal does. It is the runner with only what that takes, and runs if given no command:
//
//	MYSQL_DSN='canal:secret@tcp(db.example:3306)/' PULSAR_URL=pulsar://broker.example:6650 canal
package main

import (
	"os"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/canal"
	"github.com/tocsin/tocsin/alerting/prometheus"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/sink/pulsar"
	"github.com/tocsin/tocsin/source/mysql"
	schema "github.com/tocsin/tocsin/template/canal"
)

func main() {
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "run")
	}
	os.Exit(cli.Main(registry()))
}

func registry() *config.Registry {
	r := &config.Registry{
		Formats: []config.Format{canal.Format()},
		Metrics: func() config.Metrics { return prometheus.NewExporter(prometheus.Limits{}) },
	}
	config.AddSource(r, "mysql", mysql.New)
	config.AddTemplate(r, "canal", schema.New)
	config.AddSink(r, "pulsar", pulsar.New)
	config.AddEmbeddedStore(r, bolt.Open)
	return r
}
