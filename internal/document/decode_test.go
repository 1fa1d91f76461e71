package document_test

import (
	"errors"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

type server struct {
	Host string `yaml:"host"`
	Port uint16 `yaml:"port"`
}

type settings struct {
	Server  server            `yaml:",inline"`
	On      bool              `yaml:"on"`
	Wait    time.Duration     `yaml:"wait"`
	Rate    float64           `yaml:"rate"`
	Tags    []string          `yaml:"tags"`
	Labels  map[string]string `yaml:"labels"`
	Backups []*server         `yaml:"backups"`
	Addr    netip.Addr        `yaml:"addr"`
	Hidden  string            `yaml:"-"`
}

func TestDecodeTakesValuesAsPeopleTypeThem(t *testing.T) {
	got := settings{Rate: 2}
	err := document.Decode(parse(t, `{host: 1.10, port: " 80", on: "True", wait: 1d12h, rate: ,
  tags: one, labels: {pin: 007}, backups: [{port: 81.0}], addr: 127.0.0.1}`), &got)
	want := settings{
		Server: server{"1.10", 80}, On: true, Wait: 36 * time.Hour, Rate: 2, Tags: []string{"one"},
		Labels: map[string]string{"pin": "007"}, Backups: []*server{{Port: 81}}, Addr: netip.MustParseAddr("127.0.0.1"),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestDecodeReportsEveryMistake(t *testing.T) {
	err := document.Decode(parse(t, `hots: a
port: 70000
on: maybe
wait: 10
rate: NaN
tags: {a: b}
backups:
  - {port: 1.000, zzzzzzz: 1}
  -
host: [a]`), &settings{})
	wantError(t, err,
		`f:1:1: hots: unknown key; did you mean "host"?`,
		"f:2:7: port: is out of range",
		"f:3:5: on: must be true or false",
		"f:4:7: wait: must be a duration with its unit, such as 500ms, 10s, 1h30m or 7d",
		"f:5:7: rate: must be a number",
		"f:6:1: tags: must be a list, not a mapping",
		"f:8:12: backups[0].port: must be a whole number",
		"f:8:19: backups[0].zzzzzzz: unknown key; use one of host, port",
		"f:9:4: backups[1]: is empty",
		"f:10:1: host: must be text, not a list")
}

func TestLocateSpeaksOfWhatTheUserWrote(t *testing.T) {
	written := parse(t, "OLD:\n  - {a.b: 1, a: {b: 2}}")
	translated := document.NewMap(written.Place, "", written.Get("OLD").As("new"))
	err := translated.Locate(errors.Join(
		check.Fieldf("new[0][a].b", "is two"),
		check.Fieldf("new[0].a.b", "is one"),
		check.Fieldf("new[0].a.b", "follows from that"),
		check.Fieldf("new[0].c", "is required"),
		errors.New("is odd"),
	))
	wantError(t, document.Join(err),
		"f:1:1: is odd",
		"f:2:5: OLD[0].c: is required",
		"f:2:11: OLD[0].a.b: is one",
		"f:2:21: OLD[0].a.b: is two")
}

func TestOverlay(t *testing.T) {
	root := parse(t, "A: &a {L: [x, y], N: 1}\nB: *a")
	got, err := document.Overlay(root, document.Variables("RX", []string{
		"RX.A.L.10=ten", `RX.A.L.9.K=2`, `RX.A.L.9=json:{"K":1,"J":1}}`, "RX.A.L.00=zero",
		"RX.NEW.3.K=a=b", "RXX.A=other", "PATH=/bin",
	}))
	if err != nil {
		t.Fatal(err)
	}
	wantJSON(t, got, `{"A":{"L":["zero","y",{"K":"2","J":1},"ten"],"N":1},"B":{"L":["x","y"],"N":1},"NEW":[{"K":"a=b"}]}`)
	wantJSON(t, root.Get("A"), `{"L":["x","y"],"N":1}`)
}

func TestOverlayNamesTheVariable(t *testing.T) {
	got, err := document.Overlay(parse(t, "tags: [x]\nrate: 1"), document.Variables("RX", []string{
		"RX.tags.first=a", "RX.rate.max=1", "RX..=1", `RX.a=json:{"b" 1}`, `RX.b=json:{`, `RX.c=json:{},1`,
		"RX.port=eighty", "RX.backups.7=json:{\n \"prot\": 1}",
	}))
	wantError(t, errors.Join(err, document.Decode(got, &settings{})),
		"RX..: the name must be 1 to 100 keys after the prefix, with one dot before each",
		"RX.a:1:11: this is not JSON: invalid character '1' after object key",
		"RX.b:1:7: the JSON ends too soon",
		"RX.c:1:8: text follows the end of the JSON",
		`RX.rate.max: rate is a number, so it has no key "max"`,
		`RX.tags.first: tags is a list, so "first" must be an index such as 0`,
		`RX.backups.7:2:2: backups[7].prot: unknown key; did you mean "port"?`,
		"RX.port: port: must be a whole number")
}
