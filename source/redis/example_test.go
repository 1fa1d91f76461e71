package redis_test

import (
	"fmt"

	"github.com/tocsin/tocsin/source/redis"
)

// A source connects when the engine opens it. New only checks the settings.
func ExampleNew() {
	cfg := redis.Config{
		Connection: redis.Connection{
			Sentinel: &redis.Sentinel{Addresses: []string{"sentinel.example:26379"}},
		},
		Stream: "dbservice_events",
		Group:  "alerts",
	}
	_, err := redis.New(cfg)
	fmt.Println(err)

	cfg.Sentinel.Master = "main"
	devices, err := redis.New(cfg)
	if err != nil {
		fmt.Println(err)
		return
	}
	defer devices.Close()
	// Output: redis source: sentinel.master: is required
}
