package cli_test

import (
	"context"
	"fmt"
	"os"

	"github.com/tocsin/tocsin/alerting/cli"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source/file"
)

type pagerConfig struct {
	Team string `yaml:"team" validate:"required"`
}

func newPager(cfg pagerConfig) (sink.Func, error) {
	return func(_ context.Context, n sink.Notification) error {
		_, err := fmt.Printf("paging %s: %s\n", cfg.Team, n.Body)
		return err
	}, nil
}

// A runner whose files can name a sink of its own.
func ExampleMain() {
	var registry config.Registry
	config.AddSource(&registry, "file", file.New)
	config.AddSink(&registry, "pager", newPager)

	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"runner", "try", "testdata/pager.yaml", "testdata/events.jsonl"}
	fmt.Println("exit status", cli.Main(&registry))
	// Output:
	// {"rule":"disk-full","to":"on-call","method":"","url":"","headers":{},"body":"db-2 is 97% full"}
	// exit status 0
}
