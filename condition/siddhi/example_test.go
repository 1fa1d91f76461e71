package siddhi_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tocsin/tocsin/condition/siddhi"
)

func Example() {
	program, err := siddhi.New(siddhi.Config{Statements: []siddhi.Statement{{Text: `
		define stream Hits (ip string, url string);

		from Hits#window.time(5 min)
		select ip, count(url) as n group by ip having n > 1
		insert into Noisy;`}}})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now()
	run, err := program.Start(now)
	if err != nil {
		log.Fatal(err)
	}
	for _, ip := range []string{"192.0.2.1", "192.0.2.2", "192.0.2.1"} {
		rows, err := run.Send(now, "Hits", fmt.Appendf(nil, `{"ip":%q,"url":"/"}`, ip))
		if err != nil {
			log.Fatal(err)
		}
		for _, row := range rows {
			fmt.Println(row.Stream, string(row.Data))
		}
	}
	// Output: Noisy {"ip":"192.0.2.1","n":2}
}
