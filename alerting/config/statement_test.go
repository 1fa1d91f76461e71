package config_test

import (
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/condition/epl"
)

// loadStatements also returns what the language was given.
func loadStatements(t *testing.T, texts ...string) (job *config.Job, given epl.Config, err error) {
	r := registry()
	config.AddLanguage(r, "epl", func(cfg epl.Config) (*epl.Program, error) {
		given = cfg
		return epl.New(cfg)
	})
	config.AddLanguage(r, "other", epl.New)
	job, err = r.Load(withFiles(t, config.Options{Environ: []string{"LIMIT=7654321"}}, texts...))
	return job, given, err
}

func TestStatementsOfSeveralFilesMakeOneProgram(t *testing.T) {
	job, given, err := loadStatements(t, drivers+`
capacity: {state_bytes: 5000000}
streams:
  in: {fields: {id: string}}
  Room: {from: in, fields: {temperature: double, floor: {type: string, path: place.floor}}, time: ts}
statements:
  - |
    insert into Hot
    select floor from Room where temperature > ${LIMIT}
`, `
sources: {unread: {fake: }}
streams:
  Hot: {fields: {floor: string}}
  Top: {from: Total, steps: [{filter: n > 1}]}
statements: [{name: Total, text: select count(*) as n from Hot}]
rules: [{from: Top, send: [{to: out}]}]
`)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintln(given.Streams, given.StateBytes, slices.Collect(maps.Keys(job.Config.Sources)), job.Statements, job.Warnings)
	want := "[{in [{id string }] } {Room [{temperature double } {floor string place.floor}] ts} {Hot [{floor string }] }] 5000000 [in] " +
		"[{ a.yaml:9:5 insert into Hot select floor from Room where temperature > ${LIMIT}} {Total b.yaml:6:14 select count(*) as n from Hot}] " +
		`[b.yaml:2:11: no rule reads the source "unread", so it is not opened]` + "\n"
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestStatementsThatLeadToNoRuleAreNotRun(t *testing.T) {
	const statements = "statements: [insert into Count select count(*) as n from `in`]\n"
	for rules, warning := range map[string]string{
		"rules: [{from: Count, enabled: false, send: [{to: out}]}]": "",
		oneRule: "a.yaml:3:1: no rule reads what the statements make (Count), so they are not run",
	} {
		job, _, err := loadStatements(t, drivers+statements+rules)
		if err != nil {
			t.Fatal(err)
		}
		if job.Config.Statements != nil || len(job.Config.Sources) != len(job.Config.Rules) || strings.Join(job.Warnings, "\n") != warning {
			t.Errorf("%s: got %+v", rules, job)
		}
	}
}

func TestAWarningNamesOnlyTheFirstUnreadStatements(t *testing.T) {
	job, _, err := loadStatements(t, drivers+"statements:\n"+strings.Repeat("- select * from `in`\n", 25)+oneRule)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(job.Warnings, "\n"); !strings.Contains(got, " and 15 more), so they are not run") {
		t.Errorf("got %s", got)
	}
}

func TestMistakesInStatementsHaveTheirPlace(t *testing.T) {
	const rule = "\nrules: [{from: Out, send: [{to: out}]}]"
	for text, want := range map[string][]string{
		`streams: {up: {from: in, fields: {level: int, site: strnig, a: {path: "b[", type: int}}, time: "a["}}
statements:
  - >
    insert into Out select *
    from up where level > ${LIMIT} and lvl < 9
  - "select 'ni' from\n  ni"
  - {name: x, txet: y}`: {
			`a.yaml:3:53: streams.up.fields.site: `, `a.yaml:3:71: streams.up.fields.a.path: `, `a.yaml:3:96: streams.up.time: `,
			`a.yaml:7:40: statements[0]: `, `a.yaml:9:5: statements[2].text: is required`, `a.yaml:9:15: statements[2].txet: unknown key`,
		},
		"streams: {logins: {from: in}}\nstatements:\n  - |\n    insert into Out select a.id as logns // from logns\n    from pattern [every a=logns]": {
			`a.yaml:7:27: statements[0]: statement:2:23: there is no source or stream named "logns"; did you mean "logins"?`,
		},
		"streams: {logins: {from: in}}\nstatements: [insert into Out select from logins, select id from logns]": {
			`a.yaml:4:37: statements[0]: `, `a.yaml:4:65: statements[1]: statement:1:16: there is no source or stream named "logns"`,
		},
		"streams: {logins: {from: in}}\nstatements: [insert into Outs select id from logins]": {
			`a.yaml:5:16: rules[0].from: there is no source or stream named "Out"; did you mean "Outs"?`,
		},
		"statements:\n  - insert into Out select 'a: b' as c from `in`":                     {`a.yaml:4:5: statements[0]: YAML reads ": " as`},
		"statements: [insert into Out select 1 as a from x, {text: y, language: other}]":    {`a.yaml:3:72: statements[1].language: is in other, but`},
		"statements: [{text: insert into Out select 1 as a from x, language: elp}]":         {`a.yaml:3:69: statements[0].language: must be one of epl, other`},
		"statements: ['insert into Out select ${UNSET} as a from x', select * from Absent]": {`a.yaml:3:14: statements[0]: the variable UNSET is not set`, `a.yaml:3:75: statements[1]: `},
	} {
		_, _, err := loadStatements(t, drivers+text+rule)
		got := slices.DeleteFunc(strings.Split(fmt.Sprint(err), "\n"), func(line string) bool { return strings.HasPrefix(line, "  ") })
		if !slices.EqualFunc(got, want, strings.HasPrefix) || strings.Contains(fmt.Sprint(err), "7654321") {
			t.Errorf("%s\ngave:\n%v\nwant:\n%s", text, err, strings.Join(want, "\n"))
		}
	}
}

func TestStatementsNeedALanguageThatTheHostAdded(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../cli").Output()
	if deps := string(out); err != nil || !strings.Contains(deps, "/condition\n") || strings.Contains(deps, "/epl") || strings.Contains(deps, "/internal/cep") {
		t.Errorf("%v; the packages link:\n%s", err, deps)
	}
	wantMistakes(t, config.Options{}, []string{drivers + oneRule + "statements: [select 1]"},
		"a.yaml:4:1: statements: this program has no language for statements; config.AddLanguage adds one")
}
