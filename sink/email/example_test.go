package email_test

import (
	"fmt"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/email"
)

func Example() {
	out, err := email.New(email.Config{Host: "smtp.example.com", From: "Plant <plant@example.com>", To: []string{"ops@example.com"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer out.Close()

	shown, err := out.Preview(sink.Notification{Args: event.Fields{{Name: "subject", Value: "Pump P7\nis dry"}}})
	fmt.Println(shown.URL, err)
	for _, header := range shown.Headers {
		fmt.Printf("%s: %s\n", header.Name, header.Value)
	}
	// Output:
	// smtp://smtp.example.com:587 <nil>
	// From: Plant <plant@example.com>
	// To: ops@example.com
	// Subject: Pump P7 is dry
}
