package mysql_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/mysqltest"
	"github.com/tocsin/tocsin/source/mysql"
	"github.com/tocsin/tocsin/source/sourcetest"
)

type typeCase struct{ declaration, sql, json string }

func typeCases(flavor mysqltest.Flavor) []typeCase {
	shape := func(wkt string) string { return "ST_GeomFromText('" + wkt + "')" }
	nines := strings.Repeat("9", 35)
	labels := func(n int) (list string) {
		for i := range n {
			list += fmt.Sprintf(",'l%d'", i)
		}
		return list[1:]
	}
	cases := []typeCase{
		{"YEAR", "2155", "2155"}, {"YEAR", "0", "0"},
		{"TINYINT", "-128", "-128"}, {"TINYINT UNSIGNED", "255", "255"}, {"BOOL", "TRUE", "1"},
		{"SMALLINT", "-32768", "-32768"}, {"SMALLINT UNSIGNED", "65535", "65535"},
		{"MEDIUMINT", "-8388608", "-8388608"}, {"MEDIUMINT UNSIGNED", "16777215", "16777215"},
		{"BIT(1)", "1", "1"}, {"BIT(10)", "513", "513"}, {"BIT(64)", "18446744073709551615", "18446744073709551615"},
		{"INT", "-2147483648", "-2147483648"}, {"INT UNSIGNED", "4294967295", "4294967295"}, {"INT(8) ZEROFILL", "7", "7"},
		{"BIGINT", "-9223372036854775808", "-9223372036854775808"},
		{"BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"},
		{"DECIMAL(40,20)", "-12345678901234567890.00000000000000000001", "-12345678901234567890.00000000000000000001"},
		{"DECIMAL(6,3)", "0.5", "0.500"}, {"DECIMAL(8,2) ZEROFILL", "1.5", "1.50"}, {"DECIMAL(5,0)", "0", "0"},
		{"DECIMAL(65,30)", nines + "." + nines[:30], nines + "." + nines[:30]}, {"DECIMAL(30,30)", "-1e-30", "-0." + strings.Repeat("0", 29) + "1"},
		{"DOUBLE", "1.7976931348623157e308", "1.7976931348623157e+308"}, {"DOUBLE", "5e-324", "5e-324"},
		{"ENUM(" + labels(300) + ")", "300", `"l299"`}, {"SET(" + labels(64) + ")", "'l63,l0'", `["l0","l63"]`},
		{"TIMESTAMP(6)", "'2038-01-19 03:14:07.999999'", `"2038-01-19T03:14:07.999999Z"`},
		{"FLOAT", "1.2345678", "1.2345678"}, {"FLOAT(7,2)", "0.1", "0.1"}, {"FLOAT", "3e38", "3e+38"},
		{"DOUBLE", "0.30000000000000004e0", "0.30000000000000004"}, {"DOUBLE", "-1e-300", "-1e-300"},
		{"CHAR(10)", "'pad  '", `"pad"`}, {"CHAR(255)", "'wide 😀'", `"wide 😀"`}, {"VARCHAR(9)", "''", `""`},
		{"TEXT", `'"a\\b\n\0 '`, `"\"a\\b\n\u0000 "`}, {"LONGTEXT COLLATE utf8mb4_bin", `'{"a":1}'`, `"{\"a\":1}"`},
		{"BINARY(4)", "x'0100'", `"AQAAAA=="`}, {"BINARY(2)", "x''", `"AAA="`},
		{"VARBINARY(4)", "x'ff0000'", `"/wAA"`}, {"BLOB", "x'00ff00'", `"AP8A"`},
		{"ENUM('low','it''s high')", "2", `"it's high"`}, {"ENUM('a')", "'other'", `""`},
		{"ENUM('é','ü') CHARSET latin1", "'ü'", `"ü"`}, {"ENUM('é','ü') CHARSET utf16", "'ü'", `"ü"`},
		{"SET('a','b','é') CHARSET latin1", "'é,a'", `["a","é"]`}, {"SET('a')", "''", `[]`},
		{"JSON", `'{"a": [1.0, null, "<é> \\" x"], "id": 9007199254740993, "max": 18446744073709551615}'`,
			`{"a":[1.0,null,"<é> \" x"],"id":9007199254740993,"max":18446744073709551615}`},
		{"JSON", `'"text"'`, `"text"`}, {"JSON", "JSON_ARRAY(1.50)", "[1.50]"},
		{"DATE", "'2024-02-29'", `"2024-02-29"`}, {"DATE", "'0000-00-00'", "null"}, {"DATE", "'2024-00-00'", `"2024-00-00"`},
		{"DATETIME", "'1000-01-01 00:00:00'", `"1000-01-01T00:00:00Z"`}, {"DATETIME(3)", "'0000-00-00'", "null"},
		{"DATETIME(3)", "'2024-01-02 03:04:50.100'", `"2024-01-02T03:04:50.1Z"`},
		{"DATETIME(6)", "'9999-12-31 23:59:59.999999'", `"9999-12-31T23:59:59.999999Z"`},
		{"TIMESTAMP(2)", "'2024-01-02 03:04:00'", `"2024-01-02T03:04:00Z"`}, {"TIMESTAMP", "'0000-00-00'", "null"},
		{"TIME", "'-838:59:59'", `"-838:59:59"`}, {"TIME(2)", "'-00:00:00.01'", `"-00:00:00.01"`},
		{"TIME(6)", "'-25:00:01.5'", `"-25:00:01.5"`}, {"TIME(4)", "'00:00:00'", `"00:00:00"`},
		{"POINT", shape("POINT(1 2.5)"), `{"type":"Point","coordinates":[1,2.5]}`},
		{"LINESTRING", shape("LINESTRING(0 0,1 2)"), `{"type":"LineString","coordinates":[[0,0],[1,2]]}`},
		{"POLYGON", shape("POLYGON((0 0,4 0,0 4,0 0))"), `{"type":"Polygon","coordinates":[[[0,0],[4,0],[0,4],[0,0]]]}`},
		{"MULTIPOINT", shape("MULTIPOINT(1 2,3 4)"), `{"type":"MultiPoint","coordinates":[[1,2],[3,4]]}`},
		{"MULTILINESTRING", shape("MULTILINESTRING((1 2,3 4))"), `{"type":"MultiLineString","coordinates":[[[1,2],[3,4]]]}`},
		{"MULTIPOLYGON", shape("MULTIPOLYGON(((0 0,4 0,0 4,0 0)))"), `{"type":"MultiPolygon","coordinates":[[[[0,0],[4,0],[0,4],[0,0]]]]}`},
		{"GEOMETRYCOLLECTION", shape("GEOMETRYCOLLECTION(POINT(1 2))"), `{"type":"GeometryCollection","geometries":[{"type":"Point","coordinates":[1,2]}]}`},
	}
	const sydney = `{"type":"Point","coordinates":[151.2,-33.9]}`
	if flavor == mysqltest.MySQL {
		cases = append(cases,
			typeCase{"POINT SRID 4326", "ST_GeomFromText('POINT(-33.9 151.2)', 4326)", sydney},
			typeCase{"TEXT CHARSET gb18030", "'汉😀'", `"汉😀"`},
			typeCase{"VECTOR(1)", "STRING_TO_VECTOR('[1]')", `"AACAPw=="`})
	} else {
		cases = append(cases,
			typeCase{"POINT", "ST_GeomFromText('POINT(151.2 -33.9)', 4326)", sydney},
			typeCase{"TEXT COLLATE utf16_uca1400_ai_ci", "'é'", `"é"`},
			typeCase{"UUID", "'123e4567-e89b-12d3-a456-426614174000'", `"123e4567-e89b-12d3-a456-426614174000"`},
			typeCase{"INET6", "'2001:db8::'", `"2001:db8::"`}, typeCase{"INET4", "'192.0.2.0'", `"192.0.2.0"`},
			typeCase{"INET6", "'1::2:3:4:5:6:7'", `"1:0:2:3:4:5:6:7"`}, typeCase{"INET6", "'::1.2.3.4'", `"::102:304"`},
			typeCase{"TIMESTAMP(3)", "'1970-01-01 00:00:00.5'", `"1970-01-01T00:00:00.5Z"`},
			typeCase{"TEXT COMPRESSED", "REPEAT('é', 300)", `"` + strings.Repeat("é", 300) + `"`}, typeCase{"TEXT COMPRESSED", "''", `""`},
			typeCase{"VARCHAR(255) COMPRESSED CHARSET latin1", "'é'", `"é"`}, typeCase{"BLOB COMPRESSED", "x'00ff'", `"AP8="`},
			typeCase{"TEXT UNIQUE", "'hashed'", `"hashed"`})
	}
	for pair := range strings.FieldsSeq(`ascii:abc utf8mb3:é漢 latin1:é€ latin2:łő latin5:ğş latin7:ąž cp1250:łő cp1251:да
		cp1256:نعم cp1257:ąž cp850:é cp866:да koi8r:да koi8u:ї greek:ναι hebrew:כן tis620:ไทย macroman:é ucs2:é漢 utf16:é😀
		utf16le:é😀 utf32:é😀 gb2312:汉字 gbk:汉漢 big5:漢字 sjis:表ｱ cp932:①表 ujis:日本 eucjpms:日本 euckr:한글`) {
		charset, text, _ := strings.Cut(pair, ":")
		for _, sqlType := range []string{"VARCHAR(8)", "CHAR(8)"} {
			cases = append(cases, typeCase{sqlType + " CHARSET " + charset, "'" + text + "'", `"` + text + `"`})
		}
	}
	return append(cases, typeCase{"INT INVISIBLE", "5", "5"})
}

func testEveryTypeReadsTheSameEachWay(t *testing.T, db *mysqltest.Server) {
	cases := typeCases(db.Flavor)
	var declarations, names, values string
	for i, c := range cases {
		sqlType, unique := strings.CutSuffix(c.declaration, " UNIQUE")
		declarations += fmt.Sprintf(", c%d %s NULL", i, sqlType)
		if unique {
			declarations += " UNIQUE"
		}
		names, values = names+fmt.Sprintf(", c%d", i), values+", "+c.sql
	}
	db.Exec("SET sql_mode = ''")
	db.Exec("CREATE TABLE types (id INT, part VARCHAR(9) CHARSET latin1, at TIMESTAMP DEFAULT CURRENT_TIMESTAMP" + declarations + ", PRIMARY KEY (part, id))")
	if db.Flavor == mysqltest.MySQL {
		db.Exec("CREATE INDEX hidden ON types ((id + 1))") // on a column that only the server should see
	}
	cfg := mysql.Config{DSN: db.DSN(), Tables: []string{"types"}}
	taps := map[string]tap{"log": openTap(t, cfg, sourcetest.NewState(t)), "poll": openTap(t, polling(db, "types"), sourcetest.NewState(t))}
	db.Exec(`INSERT INTO types (id, part, at` + names + `) VALUES (1, 'é,"', NOW() - INTERVAL 1 SECOND` + values + ")")
	db.Exec("INSERT INTO types (id, part) VALUES (2, 'é,\"')")
	cfg.Snapshot = true
	taps["snapshot"] = openTap(t, cfg, sourcetest.NewState(t))

	for way, p := range taps {
		for id := 1; id <= 2; id++ {
			got := p.next()
			if want := fmt.Sprintf(`é\,",%d`, id); got.Key != want {
				t.Errorf("%s: the key is %s, want %s", way, got.Key, want)
			}
			var row map[string]json.RawMessage
			if err := json.Unmarshal(got.Row, &row); err != nil || len(row) != len(cases)+3 {
				t.Errorf("%s: %d columns, %v; want %d", way, len(row), err, len(cases)+3)
			}
			for i, c := range cases {
				if id == 2 {
					c.sql, c.json = "NULL", "null"
				}
				if value := string(row[fmt.Sprint("c", i)]); value != c.json {
					t.Errorf("%s: %s in %s is %s, want %s", way, c.sql, c.declaration, value, c.json)
				}
			}
		}
	}
}

func testKeysAndComputedColumnsReadTheSameEachWay(t *testing.T, db *mysqltest.Server) {
	db.Exec("CREATE TABLE computed (n INT, code INT NOT NULL UNIQUE, v INT AS (n + 1) VIRTUAL, s INT AS (n + 2) STORED)")
	cfg := mysql.Config{DSN: db.DSN(), Tables: []string{"computed"}}
	log := openTap(t, cfg, sourcetest.NewState(t))
	db.Exec("INSERT INTO computed (n, code) VALUES (1, 7)")
	cfg.Snapshot = true
	for _, got := range []tapped{log.next(), openTap(t, cfg, sourcetest.NewState(t)).next()} {
		if got.Key != "7" || string(got.Row) != `{"n":1,"code":7,"v":2,"s":3}` {
			t.Errorf("%s: key %q and row %s", got.Op, got.Key, got.Row)
		}
	}
}

func testEveryCharacterReadsAsTheServerConvertsIt(t *testing.T, db *mysqltest.Server) {
	execAll(db, "SET sql_mode = '', group_concat_max_len = 1000000", "CREATE TABLE bytes (n INT)",
		"INSERT INTO bytes WITH RECURSIVE b (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM b WHERE n < 255) SELECT n FROM b",
		"CREATE TABLE codes SELECT n FROM bytes UNION ALL "+
			"SELECT (c * 256 + a.n) * 256 + b.n FROM bytes a, bytes b, (SELECT 0 c UNION SELECT 143) lead_in WHERE a.n > 127")
	atLeast := map[string]int{}
	var columns, values, converted string
	for _, row := range db.Exec(`SELECT CHARACTER_SET_NAME, MAXLEN FROM information_schema.CHARACTER_SETS
		WHERE CHARACTER_SET_NAME NOT REGEXP '^(binary|ascii|utf.*|ucs2|gb18030)$'`).Values {
		name, codes := string(row[0].AsString()), "bytes"
		if atLeast[name] = 128; fmt.Sprint(row[1].Value()) != "1" {
			codes, atLeast[name] = "codes", 20_000
		}
		columns += fmt.Sprintf(", %s MEDIUMTEXT CHARSET %[1]s", name)
		values += fmt.Sprintf(`, (SELECT GROUP_CONCAT(CHAR(n USING %s) SEPARATOR '') FROM %s
			WHERE CHAR_LENGTH(CHAR(n USING %[1]s)) = 1 AND HEX(CHAR(n USING %[1]s)) = HEX(CHAR(n)))`, name, codes)
		converted += ", " + name
	}
	db.Exec("CREATE TABLE alphabets (" + columns[1:] + ")")
	log := openTap(t, mysql.Config{DSN: db.DSN(), Tables: []string{"alphabets"}}, sourcetest.NewState(t))
	db.Exec("INSERT INTO alphabets VALUES (" + values[1:] + ")")
	var got map[string]string
	if err := json.Unmarshal(log.next().Row, &got); err != nil || len(got) < 30 {
		t.Fatalf("read %d character sets: %v", len(got), err)
	}
	selected := db.Exec("SELECT " + converted[1:] + " FROM alphabets")
	for name, text := range got {
		if want, _ := selected.GetStringByName(0, name); text != want || len(want) < atLeast[name] {
			t.Errorf("%s: %d bytes of UTF-8 differ from the server's %d", name, len(text), len(want))
		}
	}
}

func testHistoryRowsAreNoChanges(t *testing.T, db *mysqltest.Server) {
	if db.Flavor != mysqltest.MariaDB {
		t.Skip("only MariaDB has system versioning")
	}
	for table, period := range map[string]string{
		"implicit": "",
		"explicit": ", s TIMESTAMP(6) AS ROW START, e TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)",
	} {
		db.Exec("CREATE TABLE " + table + " (id INT PRIMARY KEY, v TEXT" + period + ") WITH SYSTEM VERSIONING")
		cfg := mysql.Config{DSN: db.DSN(), Tables: []string{table}, Deletes: true}
		log := openTap(t, cfg, sourcetest.NewState(t))
		execAll(db, "INSERT INTO "+table+" (id) VALUES (1)", "UPDATE "+table+" SET v = 'a'", "DELETE FROM "+table,
			"DELETE HISTORY FROM "+table, "INSERT INTO "+table+" (id) VALUES (2)")
		var last tapped
		for _, want := range []string{"insert 1", "update 1", "delete 1", "insert 2"} {
			if last = log.next(); last.Op+" "+last.Key != want {
				t.Errorf("%s: got %s %s, want %s", table, last.Op, last.Key, want)
			}
		}
		cfg.Snapshot = true
		if row := openTap(t, cfg, sourcetest.NewState(t)).next(); row.Key != last.Key || string(row.Row) != string(last.Row) {
			t.Errorf("%s: the snapshot has %s %s, and the log %s", table, row.Key, row.Row, last.Row)
		}
	}
}

func testOldFractionsAreDeadLetters(t *testing.T, db *mysqltest.Server) {
	if db.Flavor != mysqltest.MariaDB {
		t.Skip("only MariaDB has that format")
	}
	execAll(db, "SET GLOBAL mysql56_temporal_format = OFF", "CREATE TABLE aged (id INT PRIMARY KEY, v DATETIME(6))", "SET GLOBAL mysql56_temporal_format = ON")
	s := newTail(t, db, mysql.Config{Tables: []string{"aged"}}).open()
	const insert = "REPLACE INTO aged VALUES (?, '2024-01-02 03:04:05.678')"
	db.Exec(insert, 1)
	m := s.next(1)[0]
	_, remedy, ok := strings.Cut(fmt.Sprint(m.Err), "; run ")
	if !ok {
		t.Fatalf("got %s and %v, want an error with a remedy", m.Data, m.Err)
	}
	db.Exec(remedy)
	db.Exec(insert, 2)
	s.expect(`insert 2 {"id":2,"v":"2024-01-02T03:04:05.678Z"}`)
}

// One server of each kind serves these tests. It is not in UTC, and that must not show.
func TestQueries(t *testing.T) {
	t.Parallel()
	mysqltest.Each(t, func(t *testing.T, db *mysqltest.Server) {
		for name, test := range map[string]func(*testing.T, *mysqltest.Server){
			"types":              testEveryTypeReadsTheSameEachWay,
			"character sets":     testEveryCharacterReadsAsTheServerConvertsIt,
			"system versioning":  testHistoryRowsAreNoChanges,
			"old fractions":      testOldFractionsAreDeadLetters,
			"snapshot":           testAnInterruptedSnapshotEndsOnTheTable,
			"snapshot of twins":  testASnapshotKeepsTwinsAndIsTakenOnce,
			"wide snapshot":      testASnapshotWaitsForItsReader,
			"computed":           testKeysAndComputedColumnsReadTheSameEachWay,
			"poll":               testPollingMissesAndRepeatsNothing,
			"poll with snapshot": testPollingStartsWithASnapshot,
			"poll refusals":      testPollingSaysWhatToMend,
		} {
			t.Run(name, func(t *testing.T) { test(t, db) })
		}
	}, mysqltest.Args("--default-time-zone=+05:30"))
}
