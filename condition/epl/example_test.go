package epl_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tocsin/tocsin/condition/epl"
)

func Example() {
	program, err := epl.New(epl.Config{Statements: []epl.Statement{{Text: `
		insert into Lockout
		select user.name as name, count(*) as failures
		from Login(ok = false)#time(1 min)
		group by user.name
		having count(*) >= 3`,
	}}})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	run, err := program.Start(now)
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"admin", "guest", "admin", "admin"} {
		now = now.Add(10 * time.Second)
		rows, err := run.Send(now, "Login", fmt.Appendf(nil, `{"user": {"name": %q}, "ok": false}`, name))
		if err != nil {
			log.Fatal(err)
		}
		for _, row := range rows {
			fmt.Println(row.At.Format(time.TimeOnly), row.Stream, string(row.Data))
		}
	}
	// Output: 09:00:40 Lockout {"name":"admin","failures":3}
}

// Time passes when the caller says so, and a snapshot carries timers over a restart.
func ExampleProgram_Resume() {
	program, err := epl.New(epl.Config{Statements: []epl.Statement{{Name: "Silent", Text: `
		select b.host as host
		from pattern [every b=Beat -> (timer:interval(30 sec) and not Beat(host = b.host))]`,
	}}})
	if err != nil {
		log.Fatal(err)
	}
	start := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	run, err := program.Start(start)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := run.Send(start, "Beat", []byte(`{"host": "db-1"}`)); err != nil {
		log.Fatal(err)
	}
	snapshot, err := run.Snapshot()
	if err != nil {
		log.Fatal(err)
	}

	if run, err = program.Resume(start.Add(time.Second), snapshot); err != nil {
		log.Fatal(err)
	}
	rows, err := run.Advance(start.Add(time.Minute))
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range rows {
		fmt.Println(row.At.Format(time.TimeOnly), row.Stream, string(row.Data))
	}
	// Output: 09:00:30 Silent {"host":"db-1"}
}
