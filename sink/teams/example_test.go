package teams_test

import (
	"fmt"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/teams"
)

func Example() {
	out, err := teams.New(teams.Config{URL: "https://teams.example/workflows/1/invoke?sig=token"})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer out.Close()

	shown, err := out.Preview(sink.Notification{Body: []byte("P7 is dry")})
	fmt.Println(shown.Method, shown.URL, err)
	// Output: POST https://teams.example/REDACTED <nil>
}
