package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
)

// Cepheus' own manual and examples, which are not ours to ship.
const (
	cepheusManual   = "../../../shared/seeds/003_65c33ef72c4673c2.txt"
	cepheusExamples = "../../../shared/cepheus-examples"
)

// fromManual returns the first JSON value after some words of the manual.
func fromManual(t *testing.T, after string) string {
	text, err := os.ReadFile(cepheusManual)
	if err != nil {
		t.Skip("Cepheus' manual is not here:", err)
	}
	_, rest, _ := strings.Cut(string(text), after)
	var value json.RawMessage
	if err := json.NewDecoder(strings.NewReader(rest)).Decode(&value); err != nil {
		t.Fatalf("after %q: %v", after, err)
	}
	return string(value)
}

func room(id, floor, temperature string) ngsitest.Entity {
	return entity("Room", id, "floor", floor, "temperature", temperature, "temperature_unit", "celsius")
}

func rooms() []ngsitest.Entity {
	return []ngsitest.Entity{room("Room1", "Floor1", "20"), room("Room2", "Floor1", "23"), room("Room3", "Floor2", "18")}
}

// wantAverage checks all that the broker is told of one entity.
func (s *site) wantAverage(id, attribute, value, unit string, headers ...string) {
	s.Helper()
	a := s.awaitValue(s.broker, id, attribute, value).Attributes[attribute]
	if a.Type != "double" || a.Metadata["unit"].Text() != unit {
		s.Errorf("%s has the %s %+v", id, attribute, a)
	}
	for _, r := range s.broker.Requests() {
		if r.Path != "/ngsi10/updateContext" || !strings.Contains(r.Body, `"updateAction":"APPEND"`) {
			s.Errorf("the broker got %s %s", r.Path, r.Body)
		}
		for i := 0; i < len(headers); i += 2 {
			if got := r.Header.Get(headers[i]); got != headers[i+1] {
				s.Errorf("%s is %q, want %q", headers[i], got, headers[i+1])
			}
		}
	}
}

func TestTheManualsAveragesReachTheBroker(t *testing.T) {
	text := fromManual(t, "Here is an example:")
	s := newSite(t)
	s.run(s.file(s.local(text, "10 sec", "200 msec")))
	sub := s.awaitSubscriptions(1)[0]
	for _, e := range rooms() {
		e.Service, e.ServicePath = sub.Service, sub.ServicePath
		s.provider.Publish(e)
	}
	headers := append(tenantHeaders("tenant", "test/example"), "X-Auth-Token", "OAUTH_TOKEN")
	s.wantAverage("Floor1", "temperature", "21.5", "celsius", headers...)
	s.wantAverage("Floor2", "temperature", "18.0", "celsius", headers...)
	s.stop()
	s.awaitSubscriptions(0)
}

func TestAveragesReachTheBroker(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds,
		`"authToken"`, `"serviceName": "farm", "authToken"`, `"in":`, `"service": "other", "servicePath": "/east", "in":`,
		"group by barn", "group by barn output last every 200 msec")))
	s.runner.awaitLog(`address_from="the file's host"`)
	s.awaitSubscriptions(1)
	s.provider.Publish(pen("Red", 60), pen("Red", 65), pen("Blue", 40))
	headers := append(tenantHeaders("farm", "/east"), "X-Auth-Token", "hay-s3cret-hay")
	s.wantAverage("Red", "humidity", "62.5", "percent", headers...)
	s.wantAverage("Blue", "humidity", "40.0", "percent", headers...)
	s.stop()
	s.awaitSubscriptions(0)
	if strings.Contains(s.runner.log(), "s3cret") {
		t.Error("the token is in the log")
	}
}

func TestTheManualsJSONPathYieldsItsValue(t *testing.T) {
	text, update := fromManual(t, "temperature value to the CEP:"), fromManual(t, "sends the following payload:")
	s := newSite(t)
	s.run(s.file(s.local(text, "10 sec", "200 msec")))
	s.want(http.StatusOK, allIsOK, http.MethodPost, updatePath, update)
	s.awaitEventOut("Floor", `{"id":"1","temperature":16.2}`)
}

func TestXMLAndJSONGiveTheSameUpdates(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds, `"type": "double", "metadata": [{"name": "unit", "type": "string"}]},`,
		`"type": "double", "jsonpath": "$.probe.now", "metadata": [{"name": "unit", "type": "string"}]},`)))
	e := pen("Red", 0)
	e.Attributes["humidity"] = ngsitest.Attribute{Type: "double", Metadata: e.Attributes["humidity"].Metadata,
		Value: json.RawMessage(`{"probe": {"now": "55.5"}}`)}
	s.update(e)
	s.want(http.StatusOK, "<code>200</code>", http.MethodPost, "/NGSI10/updateContext", `<updateContextRequest><contextElementList>
		<contextElement><entityId type="Pen" isPattern="false"><id>Pen1</id></entityId><contextAttributeList>
		<contextAttribute><name>barn</name><type>string</type><contextValue>Red</contextValue></contextAttribute>
		<contextAttribute><name>humidity</name><type>double</type><contextValue><probe><now>55.5</now></probe></contextValue>
		<metadata><contextMetadata><name>unit</name><type>string</type><value>percent</value></contextMetadata></metadata></contextAttribute>
		</contextAttributeList></contextElement></contextElementList><updateAction>UPDATE</updateAction></updateContextRequest>`,
		"Content-Type", "application/xml", "Accept", "application/xml")
	s.broker.Await("two updates", func() bool { return len(s.broker.Updates()) == 2 })
	s.wantAverage("Red", "humidity", "55.5", "percent")
	if got := s.broker.Requests(); got[0].Body != got[1].Body {
		t.Errorf("JSON gave %s\nXML gave %s", got[0].Body, got[1].Body)
	}
}

func TestEveryExampleOfCepheusRuns(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(cepheusExamples, "*.json"))
	if paths == nil {
		t.Skip("Cepheus' examples are not here")
	}
	t.Parallel()
	scenarios := map[string]func(*site){
		"1_RoomsAndFloors": logsAverages(""), "RoomsAndFloorsExample": logsAverages(""), "7_Metadata": logsAverages(`,"temperature_unit":"celsius"`),
		"2_CloseShutters": closesAndOpensShutters, "9_Geofencing": tellsOfCrossings,
		"3_CepAndBroker":         func(s *site) { s.sendsAveragesTo(s.provider) },
		"4_CepAndBrokerAndOrion": func(s *site) { s.sendsAveragesTo(s.broker) },
	}
	quicker := strings.NewReplacer("EVERY 10 sec", "EVERY 200 msec", "interval(5 sec)", "interval(300 msec)", "interval(4 sec)", "interval(300 msec)")
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json")
		t.Run(name, func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil || scenarios[name] == nil {
				t.Fatal("there is no scenario, or:", err)
			}
			s := newSite(t)
			if os.Getenv("TOCSIN_LARGE") != "1" {
				text = []byte(quicker.Replace(string(text)))
			}
			s.run(s.file(s.local(string(text))))
			scenarios[name](s)
			s.stop()
		})
	}
}

func logsAverages(unit string) func(*site) {
	return func(s *site) {
		for _, e := range rooms() {
			s.update(e)
		}
		s.awaitEventOut("Floor", `{"id":"Floor1","temperature":21.5`+unit+`}`)
		s.awaitEventOut("Floor", `{"id":"Floor2","temperature":18`+unit+`}`)
	}
}

func (s *site) sendsAveragesTo(broker *ngsitest.Server) {
	s.awaitSubscriptions(1)
	s.provider.Publish(rooms()...)
	s.awaitValue(broker, "Floor1", "temperature", "21.5")
	s.awaitValue(broker, "Floor2", "temperature", "18.0")
}

func closesAndOpensShutters(s *site) {
	s.update(entity("Room", "Attic", "shutter", "South", "temperature", "29"))
	s.awaitEventOut("Shutter", `{"id":"South","status":"closed"}`)
	s.update(entity("Room", "Attic", "shutter", "South", "temperature", "30"))
	s.update(entity("Room", "Hall", "shutter", "North", "temperature", "30"))
	s.awaitEventOut("Shutter", `{"id":"North","status":"closed"}`)
	s.update(entity("Room", "Attic", "shutter", "South", "temperature", "19"))
	s.awaitEventOut("Shutter", `{"id":"South","status":"opened"}`)
	if n := strings.Count(s.runner.log(), "msg=EventOut"); n != 3 {
		s.Errorf("%d rows, want none for a shutter that is already closed", n)
	}
}

func tellsOfCrossings(s *site) {
	s.update(entity("Tracker", "Van", "time", "2027-05-01T08:00:00Z", "location", "10, 20"))
	s.runner.awaitLog(`\"location\":\"10, 20\",\"inside\":true`)
	s.update(entity("Tracker", "Van", "time", "2027-05-01T09:00:00Z", "location", "70, 20"))
	s.runner.awaitLog(`\"inside\":false`)
}

func TestAnEntityOfAnOutgoingTypeIsReadButNotSentOn(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds, `group by barn"`, `group by barn", "insert into Barn select 'Copy' as id, humidity, humidity_unit from Barn(id = 'Given')"`)))
	s.update(entity("Barn", "Given", "humidity", "7"))
	s.awaitHumidity("Copy", "7.0")
	if s.stop(); len(s.broker.Updates()) != 1 {
		t.Errorf("the broker got %+v", s.broker.Updates())
	}
}

func TestAVersionKeyChoosesTheProtocol(t *testing.T) {
	for version, want := range map[string]struct{ id, path string }{
		"v2": {"Red", "/v2/op/update"},
		"ld": {"urn:ngsi-ld:Barn:Red", "/ngsi-ld/v1/entityOperations/upsert"},
	} {
		t.Run(version, func(t *testing.T) {
			s, key := newSite(t), `"version": "`+version+`"`
			s.run(s.file(s.local(sheds, `["http://localhost:8081"]`, `[{"url": "http://localhost:8081", `+key+`}]`,
				`"authToken"`, key+`, "authToken"`, `"Pen.*"`, `"urn:pen:.*"`)))
			e := pen(want.id, 0)
			e.ID, e.Attributes["humidity"] = "urn:pen:1", ngsitest.Attribute{Type: "Number", Value: json.Number("61.5")}
			if sub := s.awaitSubscriptions(1)[0]; string(sub.Version) != version {
				t.Errorf("subscribed in %s", sub.Version)
			}
			s.provider.Publish(e)
			if s.awaitHumidity(want.id, "61.5"); s.broker.Requests()[0].Path != want.path {
				t.Errorf("sent to %s", s.broker.Requests()[0].Path)
			}
		})
	}
}

func TestListenOverridesTheHost(t *testing.T) {
	s := newSite(t)
	file := s.file(s.local(sheds, `"providers": ["http://localhost:8081"],`, ""))
	s.address = vacantAddress(t)
	s.run(file, "--listen", s.address)
	s.runner.awaitLog("address_from=--listen")
	s.update(pen("Red", 1))
	s.awaitHumidity("Red", "1.0")
}

func TestTheBrokerEndsWithTheLatestValuesAfterAnOutageAndAKill(t *testing.T) {
	const barns = 20
	outage := 3 * time.Second
	if os.Getenv("TOCSIN_LARGE") == "1" {
		outage = time.Minute
	}
	s := newSite(t)
	file := s.file(s.local(sheds, "avg(humidity) as humidity", "humidity", ".win:time(1 hour) group by barn", ""))
	s.run(file)
	mend, round := s.broker.Down(), 0
	for range 2 {
		for end := time.Now().Add(outage / 2); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
			round++
			for barn := range barns {
				s.update(pen(fmt.Sprint("Barn", barn), round))
			}
		}
		s.kill()
		s.run(file)
	}
	mend()
	s.broker.Await("every update", func() bool { return len(s.broker.Updates()) >= round*barns })
	s.stop()
	last := map[string]int{}
	for _, e := range s.broker.Updates() {
		var n int
		if _, err := fmt.Sscanf(e.Attributes["humidity"].Text(), "%d.0", &n); err != nil || n > last[e.ID]+1 {
			t.Fatalf("%s got %d after %d: %v", e.ID, n, last[e.ID], err)
		}
		last[e.ID] = max(n, last[e.ID])
	}
	for barn := range barns {
		s.awaitHumidity(fmt.Sprint("Barn", barn), fmt.Sprint(round, ".0"))
	}
	t.Logf("%d updates were taken, and %d sent", round*barns, len(s.broker.Updates()))
}

func TestNGSIDriversWorkWithOthersInANativeFile(t *testing.T) {
	s := newSite(t)
	hook := startReceiver(t)
	s.runner = start(t, nil, "run", "--data-dir", s.dir, s.file(fmt.Sprintf(`
sources:
  pens: {ngsi: {address: %[1]q, entities: [{type: Pen, attributes: [{name: humidity, type: int}]}]}}
  form: {webhook: {address: %[1]q, path: /form}, into: barns}
sinks:
  hook: {http: {url: %q}}
  orion: {ngsi: {url: %q, version: v2, entity: {type: Barn}}}
rules:
  - {from: Pen, when: humidity > 50, send: [{to: hook}]}
  - {from: barns, send: [{to: orion}]}
`, s.address, hook.URL, s.broker.URL)))
	s.broker.Await("both sources", func() bool { return strings.Count(s.runner.log(), "msg=listening") == 2 })
	s.update(pen("Red", 40))
	s.update(pen("Red", 70))
	for range 3 {
		s.want(http.StatusOK, "", http.MethodPost, "/form", `{"id": "Red", "humidity": 55}`)
	}
	s.stop()
	hook.wantExactly(t, `POST / application/json {"id":"Pen1","humidity":70}`)
	if s.awaitHumidity("Red", "55"); len(s.broker.Updates()) != 3 {
		t.Errorf("the broker got %+v", s.broker.Updates())
	}
}
