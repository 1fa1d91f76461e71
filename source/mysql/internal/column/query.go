package column

import (
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A Querier is a connection to the server, such as a *client.Conn.
type Querier interface {
	Execute(statement string, args ...any) (*mysql.Result, error)
}

// Query runs a statement whose answer is small, and returns its rows as text, with NULL as the empty string.
func Query(q Querier, statement string) ([][]string, error) {
	result, err := q.Execute(statement)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	if result.Resultset == nil {
		return nil, nil
	}
	rows := make([][]string, result.RowNumber())
	for i := range rows {
		for j := range result.ColumnNumber() {
			cell, err := result.GetString(i, j)
			if err != nil {
				return nil, err
			}
			rows[i] = append(rows[i], strings.Clone(cell))
		}
	}
	return rows, nil
}

// Quote returns a name as SQL, with dots between its parts.
func Quote(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(quoted, ".")
}
