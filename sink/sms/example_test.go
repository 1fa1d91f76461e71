package sms_test

import (
	"fmt"
	"log"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/sms"
)

func Example() {
	texts, err := sms.New(sms.Config{
		SMPP: &sms.SMPP{Address: "smsc.example.com", SystemID: "alerts", Password: "secret", From: "Plant 7"},
		To:   []string{"+1 (202) 555-0123"},
	})
	if err != nil {
		log.Fatal(err)
	}
	shown, err := texts.Preview(sink.Notification{Body: []byte("Boiler at 104 °C\n")})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shown.URL)
	for _, h := range shown.Headers {
		fmt.Printf("%s: %s\n", h.Name, h.Value)
	}
	fmt.Printf("%s\n", shown.Body)
	// Output:
	// smpp://smsc.example.com:2775
	// From: Plant 7
	// To: +12025550123
	// Alphabet: UCS-2
	// Parts: 1
	// Boiler at 104 °C
}
