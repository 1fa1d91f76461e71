package template_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template"
)

func Example() {
	e, err := event.Parse([]byte(`{"device": {"id": "lab/7", "ports": [1, 2]}, "ts": 1755792791.0146933}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, t := range []template.Templater{
		template.Must(template.Text(`Device {{ device.id }} is down.`)),
		template.Must(template.URL(`https://crm.example/devices/{{ device.id }}`)),
		template.Must(template.JSON(`{"ports": "__stream__:device.ports", "at": "{{ ts }}", "owner": "{{ owner }}"}`)),
		template.Must(template.URL(`https://crm.example/owners/{{ owner }}`)),
	} {
		if out, err := t.Render(nil, e); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(string(out))
		}
	}
	// Output:
	// Device lab/7 is down.
	// https://crm.example/devices/lab%2F7
	// {"ports":[1,2],"at":1755792791.0146933,"owner":null}
	// the event has no value for owner
}

func ExampleFunctions() {
	owners := map[string]string{"CPE1": "field team"}
	funcs := template.Functions{
		"owner": condition.Unary(func(id string) (string, error) {
			if owner, ok := owners[id]; ok {
				return owner, nil
			}
			return "", errors.New("unknown device")
		}),
	}
	t := template.Must(template.Text(`For the {{ owner(id) }}`, funcs))
	for _, data := range []string{`{"id": "CPE1"}`, `{"id": "CPE2"}`} {
		e, _ := event.Parse([]byte(data))
		out, err := t.Render(nil, e)
		fmt.Printf("%q %v\n", out, err)
	}
	// Output:
	// "For the field team" <nil>
	// "" {{ owner(id) }}: function owner: unknown device
}
