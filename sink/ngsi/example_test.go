package ngsi_test

import (
	"fmt"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/ngsi"
)

func Example() {
	out, err := ngsi.New(ngsi.Config{
		Endpoint: ngsi.Endpoint{URL: "https://orion.example", Version: ngsi.V2},
		Entity:   ngsi.Entity{Type: "Floor"},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer out.Close()

	shown, err := out.Preview(sink.Notification{Body: []byte(`{"id":"F1","temperature":21.5}`)})
	fmt.Println(shown.URL, err)
	fmt.Println(string(shown.Body))
	// Output:
	// https://orion.example/v2/op/update <nil>
	// {"actionType":"append","entities":[{"id":"F1","type":"Floor","temperature":{"type":"Number","value":21.5}}]}
}
