package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/mysqltest"
)

const wantCritical = `{"@timestamp":"","_domain":"fault","_type":"event","_version":"5.0.0",%s"event":{` +
	`"EventID":18446744073709551615,"EventKey":"","EventCategory":3,"EventType":"","Ack":0,"Action":"","Actor":"","Count":1,` +
	`"Customer":"","Department":"","Details":{"id":9007199254740993},"DeviceType":"","Duration":12345678901234567.890,` +
	`"EscalationFlag":0,"ExpireTime":0,"FirstReported":"2027-03-01T22:00:00.125Z",` +
	`"GeoPath":{"type":"LineString","coordinates":[[0,0],[1.5,2]]},"GeoLocation":{"type":"Point","coordinates":[13.4,52.52]},` +
	`"IPAddress":"","LastChanged":"1970-01-01T00:00:00Z","LastReported":"2027-03-01T22:00:00.000001Z","Location":"","Method":"",` +
	`"Node":"","OrigSeverity":1,"OwnerName":"","RootCauseFlag":0,"RootCauseID":0,"Score":0,"Service":"","ServiceImpact":0,` +
	`"Severity":"Critical","SubDeviceType":"","SubMethod":"","SubNode":"","Summary":"Tür \"3\" 🔥","TicketFlag":0,"TicketID":"",` +
	`"ZoneID":0,"Rack":"B7"}}`

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "job.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCriticalEventsReachHTTP(t *testing.T) {
	t.Parallel()
	mysqltest.Each(t, func(t *testing.T, db *mysqltest.Server) {
		s, posted := newSite(t, db, 0), make(chan string, 100)
		pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			posted <- string(body)
		}))
		defer pager.Close()
		db.Exec("ALTER TABLE Event.Events MODIFY LastReported DATETIME(6)")
		canal := launch(t, s.environ(), "canal", "run", writeFile(t, "configData: {PUBLISH_DELETES: true}"))
		subscriber := launch(t, s.environ(), "subscriber", "run", writeFile(t, fmt.Sprintf(`
sources: {canal: {pulsar: {url: "${PULSAR_URL}", topic: %q, subscription: pager}}}
sinks: {pager: {http: {url: %q}}}
rules: [{from: canal, when: event.Severity == 'Critical', send: [{to: pager, order_by: event.EventID}]}]`, topic, pager.URL)))
		s.awaitCanal()

		began := time.Now()
		db.Exec("ALTER TABLE Event.Events ADD Rack CHAR(4)")
		db.Exec(`INSERT INTO Event.Events (EventID, Severity, Summary, Details, Duration, FirstReported, LastReported, GeoPath, GeoLocation, Rack)
			VALUES (18446744073709551615, 3, 'Tür "3" 🔥', '{"id":9007199254740993}', 12345678901234567.890, 1803938400.125,
			'2027-03-01 22:00:00.000001', LINESTRING(POINT(0, 0), POINT(1.5, 2)), POINT(13.4, 52.52), 'B7')`)
		db.Exec("UPDATE Event.Events SET Severity = 5 WHERE Rack = 'B7'")
		db.Exec("DELETE FROM Event.Events WHERE Rack = 'B7'")
		eventually(t, "two events are posted", func() bool { return len(posted) >= 2 })
		canal.stop()
		subscriber.stop()

		for _, mark := range []string{"", `"_deleted":true,`} {
			got := <-posted
			stamp := regexp.MustCompile(`^\{"@timestamp":"([^"]*Z)"`).FindStringSubmatch(got)
			if stamp == nil {
				t.Fatalf("there is no time in %s", got)
			}
			if at, err := time.Parse(time.RFC3339, stamp[1]); err != nil || at.Before(began.Add(-2*time.Second)) || at.After(time.Now()) {
				t.Errorf("the change was not made at %s", stamp[1])
			}
			if want := fmt.Sprintf(wantCritical, mark); strings.Replace(got, stamp[1], "", 1) != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
		var keys []string
		for _, m := range s.broker.Messages(topic) {
			if m.Key != fmt.Sprint(probeID) {
				keys = append(keys, m.Key)
			}
		}
		if !slices.Equal(keys, slices.Repeat([]string{"18446744073709551615"}, 3)) || len(posted) > 0 {
			t.Errorf("the topic has the keys %v, and %d more events were posted", keys, len(posted))
		}
		if canal.hasLogged(mysqltest.Password) {
			t.Error("the log holds the password")
		}
	})
}

func TestNoChangeIsLost(t *testing.T) {
	t.Parallel()
	mysqltest.Each(t, func(t *testing.T, db *mysqltest.Server) {
		const rounds = 10
		s, half := newSite(t, db, bySize(150, 5000)), bySize(4000, 100_000)/rounds/2
		canal := launch(t, s.environ(), "canal")
		s.awaitCanal()

		// Each fault comes right after a burst of changes, while the canal is busy with it.
		after := func(fault func()) func() { return func() { s.write(half); fault() } }
		crash := func() { canal.kill(); canal.start() }
		crashWhileRefused := func() {
			mend := s.broker.Silence()
			s.write(half)
			canal.kill()
			s.broker.DropConnections()
			mend()
			canal.start()
		}
		dropReceipts := func() {
			mend, before := s.broker.LoseReceipts(), s.broker.Count(topic)
			s.write(half)
			eventually(t, "a receipt is lost", func() bool { return s.broker.Count(topic) > before })
			mend()
			s.broker.DropConnections()
		}
		drop := after(s.broker.DropConnections)
		for _, round := range [rounds]func(){
			after(crash), drop, crashWhileRefused, after(db.Restart), after(crash), dropReceipts, after(crash), drop, after(crash), drop,
		} {
			before := s.broker.Count(topic)
			s.write(half)
			eventually(t, "the canal is at work", func() bool { return s.broker.Count(topic) > before })
			round()
		}
		s.wantEveryChange(canal)
	})
}
