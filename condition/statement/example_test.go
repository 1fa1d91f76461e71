package statement_test

import (
	"fmt"
	"log"
	"time"

	"github.com/tocsin/tocsin/condition/statement"
)

// A run's state outlives it in a snapshot.
func Example() {
	program, err := statement.EPL.Compile(statement.Config{Statements: []statement.Statement{
		{Text: "insert into Busy select count(*) as visits from Door#time(1 min) having count(*) > 1"},
	}})
	if err != nil {
		log.Fatal(err)
	}
	noon := time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC)
	run, err := program.Start(noon)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := run.Send(noon, "Door", []byte(`{}`)); err != nil {
		log.Fatal(err)
	}
	snapshot, err := run.Snapshot()
	if err != nil {
		log.Fatal(err)
	}

	later := noon.Add(30 * time.Second)
	if run, err = program.Resume(later, snapshot); err != nil {
		log.Fatal(err)
	}
	rows, err := run.Send(later, "Door", []byte(`{}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range rows {
		fmt.Println(row.At.Format(time.TimeOnly), row.Stream, string(row.Data))
	}
	// Output: 12:00:30 Busy {"visits":2}
}
