// Bam sends the emails and texts that rows in bam_notification_messages call for, as
// WSO2 BAM does. It is the runner with only what that takes, and accepts BAM's -D switches:
//
//	bam run bam.yaml -DportOffset=1 -Ddisable.notification.task
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/bam"
	"github.com/tocsin/tocsin/alerting/prometheus"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	redisstore "github.com/tocsin/tocsin/alerting/store/redis"
	"github.com/tocsin/tocsin/condition/siddhi"
	"github.com/tocsin/tocsin/sink/email"
	"github.com/tocsin/tocsin/sink/sms"
	"github.com/tocsin/tocsin/source/cassandra"
	"github.com/tocsin/tocsin/source/webhook"
	"github.com/tocsin/tocsin/template/formatter"
)

func main() {
	if err := exportProperties(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	os.Exit(cli.Main(registry()))
}

// exportProperties moves each -Dname or -Dname=value from the arguments to the environment.
func exportProperties() error {
	var rest []string
	for _, arg := range os.Args {
		property, ok := strings.CutPrefix(arg, "-D")
		if !ok {
			rest = append(rest, arg)
			continue
		}
		name, value, hasValue := strings.Cut(property, "=")
		if !hasValue {
			value = "true"
		}
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("-D%s: %w", name, err)
		}
	}
	os.Args = rest
	return nil
}

func registry() *config.Registry {
	r := &config.Registry{Formats: []config.Format{bam.Format()}}
	r.Metrics = func() config.Metrics { return prometheus.NewExporter(prometheus.Limits{}) }
	listeners := new(webhook.Pool)
	config.AddListener(r, "webhook_router", func(cfg webhook.RouterConfig) (*webhook.Router, error) {
		cfg.Webhook.Pool = listeners
		return webhook.NewRouter(cfg)
	})
	config.AddSource(r, "cassandra", cassandra.New)
	config.AddLanguage(r, "siddhi", siddhi.New)
	config.AddTemplate(r, "formatter", formatter.New)
	config.AddSink(r, "email", email.New)
	config.AddSink(r, "sms", sms.New)
	config.AddEmbeddedStore(r, bolt.Open)
	config.AddStoreURL(r, redisstore.NewFromURL, "redis", "rediss")
	return r
}
