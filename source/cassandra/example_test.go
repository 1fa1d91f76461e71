package cassandra_test

import (
	"fmt"
	"log"

	"github.com/tocsin/tocsin/source/cassandra"
)

func Example() {
	table, err := cassandra.New(cassandra.Config{
		Hosts: []string{"cassandra.example"},
		Streams: []cassandra.Stream{{
			Name: "country_notifications", Version: "1.0.0",
			Fields: []cassandra.Field{{Name: "country"}, {Name: "requestCount", Type: "long"}},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer table.Close()

	fmt.Println("rules read from", table.Streams())
	// Output: rules read from [country_notifications:1.0.0]
}
