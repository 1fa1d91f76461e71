package redis_test

import (
	"fmt"
	"log"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/redis"
)

func ExampleSink_Preview() {
	audit, err := redis.New(redis.Config{
		Connection: redis.Connection{Address: "redis.example:6379"},
		Stream:     "audit",
		MaxLength:  100_000,
		KeyField:   "key",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer audit.Close()

	entry, err := audit.Preview(sink.Notification{IdempotencyKey: "k1", Body: []byte(`{"cpe": "CPE1234"}`)})
	fmt.Println(entry.Method, entry.URL, string(entry.Body), err)
	// Output: XADD audit {"cpe":"CPE1234","key":"k1"} <nil>
}
