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

// One server of each kind serves these tests. It is not in UTC, and that must not show.
func TestQueries(t *testing.T) {
	t.Parallel()
	mysqltest.Each(t, func(t *testing.T, db *mysqltest.Server) {
		for name, test := range map[string]func(*testing.T, *mysqltest.Server){
			"types":              testEveryTypeReadsTheSameEachWay,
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
