package column

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A declaration is what MariaDB's CREATE TABLE says and its log does not.
type declaration struct {
	// kinds has the columns that are logged as mere text or bytes.
	kinds map[string]kind
	// oldFractions has those whose values are logged without their length.
	oldFractions map[string]bool
	// rowEnd ends a row's period in a system-versioned table. If the server made it, it made rowStart too.
	rowStart, rowEnd string
}

const (
	quotedName = "`((?:[^`]|``)+)`"
	definition = `(?m)^  ` + quotedName + ` `
)

var (
	jsonCheck    = regexp.MustCompile(`CHECK \(json_valid\(` + quotedName + `\)\)`)
	uuidType     = regexp.MustCompile(definition + `uuid`)
	inetType     = regexp.MustCompile(definition + `inet`)
	oldFraction  = regexp.MustCompile(definition + `\w+\([1-6]\) /\* mariadb-5\.3 \*/`)
	rowEndColumn = regexp.MustCompile(definition + `\S+ GENERATED ALWAYS AS ROW END`)
	versioned    = regexp.MustCompile(`(?m)^\).* WITH SYSTEM VERSIONING$`)
)

// declarationOf finds nothing on MySQL, or of a table that has since been dropped.
func declarationOf(q Querier, database, table string) (declaration, error) {
	d := declaration{kinds: map[string]kind{}, oldFractions: map[string]bool{}}
	version, err := Query(q, "SELECT VERSION()")
	if err != nil || !strings.Contains(version[0][0], "MariaDB") {
		return d, err
	}
	rows, err := Query(q, "SET STATEMENT sql_mode = '', sql_quote_show_create = 1 FOR SHOW CREATE TABLE "+Quote(database, table))
	if e, ok := errors.AsType[*mysql.MyError](err); ok && (e.Code == mysql.ER_NO_SUCH_TABLE || e.Code == mysql.ER_BAD_DB_ERROR) {
		return d, nil
	} else if err != nil {
		return d, err
	}
	create := rows[0][1]
	each := func(pattern *regexp.Regexp, found func(name string)) {
		for _, match := range pattern.FindAllStringSubmatch(create, -1) {
			found(strings.ReplaceAll(match[1], "``", "`"))
		}
	}
	each(jsonCheck, func(name string) { d.kinds[name] = kindJSON })
	each(uuidType, func(name string) { d.kinds[name] = kindUUID })
	each(inetType, func(name string) { d.kinds[name] = kindInet })
	each(oldFraction, func(name string) { d.oldFractions[name] = true })
	each(rowEndColumn, func(name string) { d.rowEnd = name })
	if d.rowEnd == "" && versioned.MatchString(create) {
		d.rowStart, d.rowEnd = "row_start", "row_end"
	}
	return d, nil
}

// IsHistory reports whether a logged row is a former version, which a system-versioned
// table keeps beside the present one.
func (t *Table) IsHistory(row []any) bool {
	if t.rowEnd == nil {
		return false
	}
	end := logged(row[*t.rowEnd]).text
	return end != "2038-01-19 03:14:07.999999" && end != "2106-02-07 06:28:15.999999" // the latter since 11.5
}

// The types of COMPRESSED columns.
const (
	typeCompressedBlob    = 140
	typeCompressedVarchar = 141
)

// MaskCompressed gives COMPRESSED columns, which the library does not know, the types that are
// laid out alike. It returns their numbers, for [FromLog].
func MaskCompressed(types []byte) (compressed []int) {
	for i, wireType := range types {
		switch wireType {
		case typeCompressedBlob:
			types[i], compressed = mysql.MYSQL_TYPE_BLOB, append(compressed, i)
		case typeCompressedVarchar:
			types[i], compressed = mysql.MYSQL_TYPE_VARCHAR, append(compressed, i)
		}
	}
	return compressed
}

// Inflate unpacks the values of a logged row's COMPRESSED columns.
func (t *Table) Inflate(row []any) (err error) {
	for _, i := range t.compressed {
		if packed := logged(row[i]).text; packed != "" {
			if row[i], err = inflate([]byte(packed)); err != nil {
				return err
			}
		}
	}
	return nil
}

// inflate reads a header, the length of the result, and a stream. A header of zero precedes plain bytes.
func inflate(packed []byte) ([]byte, error) {
	const method, zlibMethod, bare, lengthSize = 0xf0, 0x80, 0x08, 0x07
	header, rest := packed[0], packed[1:]
	if header == 0 {
		return rest, nil
	}
	if header&method != zlibMethod || len(rest) < int(header&lengthSize) {
		return nil, errors.New("a COMPRESSED value has an unknown header")
	}
	stream := bytes.NewReader(rest[header&lengthSize:])
	if header&bare != 0 {
		return io.ReadAll(flate.NewReader(stream))
	}
	wrapped, err := zlib.NewReader(stream)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(wrapped)
}
