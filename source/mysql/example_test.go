package mysql_test

import (
	"fmt"

	"github.com/tocsin/tocsin/source/mysql"
)

func ExampleNew() {
	orders, err := mysql.New(mysql.Config{
		DSN:     "tocsin:secret@tcp(db.example:3306)/shop",
		Tables:  []string{"orders", "billing.invoices"},
		Deletes: true,
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	// Give it to an engine, whose rules can then say: op == 'insert' && row.total > 1000
	fmt.Println("each row's changes stay in order:", orders.Traits().Ordered)
	// Output: each row's changes stay in order: true
}
