package mysql_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/mysql"
	"github.com/tocsin/tocsin/source/sourcetest"
)

// documents hands out each row's document in place of the change, as the suite expects.
type documents struct{ *mysql.Source }

func (d documents) Read(ctx context.Context, dst []source.Message) (int, error) {
	n, err := d.Source.Read(ctx, dst)
	for i := range dst[:n] {
		var change struct {
			Row struct{ Document json.RawMessage }
		}
		if err := json.Unmarshal(dst[i].Data, &change); err != nil {
			return i, err
		}
		dst[i].Data = change.Row.Document
	}
	return n, err
}

func TestConformance(t *testing.T) {
	for _, flavor := range []mysqltest.Flavor{mysqltest.MariaDB, mysqltest.MySQL} {
		t.Run(string(flavor), func(t *testing.T) {
			db := mysqltest.Start(t, flavor)
			db.Exec("CREATE TABLE documents (id SERIAL PRIMARY KEY, document JSON)")
			sourcetest.Run(t, func(*testing.T) sourcetest.Fixture {
				return sourcetest.Fixture{
					Open: func() (source.Source, error) {
						src, err := mysql.New(mysql.Config{DSN: db.DSN(), Tables: []string{"documents"}})
						return documents{src}, err
					},
					Publish: func(_ context.Context, data []byte) error {
						db.Exec("INSERT INTO documents (document) VALUES (?)", string(data))
						return nil
					},
					Redelivers: true, Rewinds: true,
				}
			})
		})
	}
}
