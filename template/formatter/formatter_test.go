package formatter_test

import (
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/template/formatter"
)

func Example() {
	e, _ := event.Parse([]byte(`{"country": "{{hits}}", "hits": 712}`))
	for _, text := range []string{"", "__stream__:x {{{country}}} had {{hits}}{{meta_host}}.", "{{hit}}"} {
		t, err := formatter.New(formatter.Config{Fields: []string{"meta_host", "country", "hits"}, Text: text})
		if err != nil {
			fmt.Println(err)
			continue
		}
		out, _ := t.Render(nil, e)
		fmt.Println(string(out))
	}
	// Output:
	// meta_host:,
	// country:{{hits}},
	// hits:712
	// __stream__:x {{{hits}}} had 712.
	// text: the stream has no field "hit"; did you mean "hits"?
}
