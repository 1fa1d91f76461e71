package condition_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
)

func parse(json string) *event.Event {
	e, err := event.Parse([]byte(json))
	if err != nil {
		log.Fatal(err)
	}
	return e
}

func Example() {
	urgent := condition.MustCompile(`action == 'DELETE' AND (severity >= 4 OR 'urgent' in tags)`)
	fmt.Println(urgent.Match(parse(`{"action": "DELETE", "severity": "5"}`)))
	fmt.Println(urgent.Match(parse(`{"action": "DELETE", "tags": ["routine"]}`)))
	// Output:
	// true <nil>
	// false <nil>
}

func ExampleError() {
	_, err := condition.Compile(`event.Severity = 'Critical'`)
	fmt.Println(err)
	// Output:
	// condition:1:16: a single "=" does not compare; write "=="
	//   event.Severity = 'Critical'
	//                  ^
}

func ExampleFunctions() {
	funcs := condition.Functions{
		"is_staff": condition.Unary(func(email string) (bool, error) {
			return strings.HasSuffix(email, "@example.com"), nil
		}),
	}
	outsider := condition.MustCompile(`NOT is_staff(user.email)`, funcs)
	fmt.Println(outsider.Match(parse(`{"user": {"email": "guest@example.org"}}`)))
	// Output: true <nil>
}

func ExampleIndex() {
	var rules []condition.Matcher
	for i := range 1000 {
		rules = append(rules, condition.MustCompile(fmt.Sprintf(`model == 'M%d' AND severity >= 4`, i)))
	}
	index := condition.NewIndex(rules)
	for _, hit := range index.Match(nil, parse(`{"model": "M42", "severity": 5}`)) {
		fmt.Println(rules[hit.Rule])
	}
	// Output: model == 'M42' AND severity >= 4
}
