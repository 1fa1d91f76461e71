package producer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tocsin/tocsin/sink/redis/producer"
)

func ExampleDumper() {
	environ := []string{ // as from os.Environ
		`RX.STREAM_DUMPING=json:{"DELETE":true,"UPDATE":true,"STREAM_NAME":"dbservice_events"}`,
		`RX.STREAM_DUMPING.UPDATE=false`,
	}
	cfg, err := producer.LoadDumperConfig("", "RX", environ)
	if err != nil {
		log.Fatal(err)
	}
	cfg.Connection.Address = "redis.example:6379"
	dumper, err := producer.NewDumper(cfg)
	if err != nil {
		log.Fatal(err)
	}
	defer dumper.Close()

	// Updates are switched off, so this one goes nowhere.
	err = dumper.Dump(context.Background(), producer.Update, map[string]string{"id": "CPE1234"})
	fmt.Println(cfg.Delete, cfg.Update, err)
	// Output: true false <nil>
}

func ExampleParseRequest() {
	_, err := producer.ParseRequest([]byte(`{"notification_type": "Custom", "custom_fields": ["mac", "last_seen"]}`))
	fmt.Println(err)
	// Output: input:1:58: custom_fields[1]: "last_seen" is not a device field; did you mean "lastseen"?
}
