package bloblang_test

import (
	"fmt"
	"log"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template/bloblang"
)

func ExampleMapping() {
	mapping, err := bloblang.Mapping(`
		root.text = "[%s] %s".format(this.level.uppercase(), this.message | "no message")
		root.hosts = this.hosts.filter(h -> !h.up).map_each(h -> h.name)
	`)
	if err != nil {
		log.Fatal(err)
	}
	e, err := event.Parse([]byte(`{"level": "high", "hosts": [{"name": "a", "up": true}, {"name": "b", "up": false}]}`))
	if err != nil {
		log.Fatal(err)
	}
	out, err := mapping.Render(nil, e)
	fmt.Println(string(out), err)
	// Output: {"hosts":["b"],"text":"[HIGH] no message"} <nil>
}

func ExampleError() {
	_, err := bloblang.Mapping(`root.level = this.level.upercase()`)
	fmt.Println(err)
	// Output:
	// mapping:1:25: the method upercase() is not supported; did you mean "uppercase"?
	//   root.level = this.level.upercase()
	//                           ^
}
