package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tocsin/tocsin/internal/cqltest"
	"github.com/tocsin/tocsin/internal/mailtest"
	"github.com/tocsin/tocsin/internal/redistest"
	"github.com/tocsin/tocsin/internal/smpptest"
)

const countries = "country_notifications:1.0.0"

// A bamSite is the servers that examples/bam talks to.
type bamSite struct {
	t     *testing.T
	node  *cqltest.Node
	mail  *mailtest.Server
	texts *smpptest.Server
}

func newBAMSite(t *testing.T) bamSite {
	return bamSite{t, cqltest.Start(t, cqltest.Options{}), mailtest.Start(t), smpptest.Start(t)}
}

func (s bamSite) fill(keyspace string, requests map[string]string) (table string) {
	s.node.CreateTable(cqltest.Table{
		Keyspace: keyspace, Name: "bam_notification_messages", Partition: []cqltest.Column{{Name: "key", Type: cqltest.Text}},
		Columns: []cqltest.Column{{Name: "streamId", Type: cqltest.Text}, {Name: "country", Type: cqltest.Text}, {Name: "requestCount", Type: cqltest.Text}},
	})
	table = `"` + keyspace + `".bam_notification_messages`
	for country, count := range requests {
		s.node.Insert(table, cqltest.Row{"key": country, "streamId": countries, "country": country, "requestCount": count})
	}
	return table
}

func (s bamSite) run(file string) *runner {
	return start(s.t, []string{
		fmt.Sprint("CASSANDRA_PORT=", s.node.Port()-3), "portOffset=3", "SMTP_HOST=" + s.mail.Host, fmt.Sprint("SMTP_PORT=", s.mail.Port),
		"SMPP_ADDRESS=" + s.texts.Addr, "SMPP_SYSTEM_ID=" + smpptest.SystemID, "SMPP_PASSWORD=" + smpptest.Password,
	}, "run", "--data-dir", s.t.TempDir(), file)
}

func (s bamSite) awaitEmpty(table string) {
	redistest.Eventually(s.t, table+" is empty", func() bool { return s.node.Count(table) == 0 })
}

func (s bamSite) wantMail(want ...string) {
	s.t.Helper()
	var got []string
	for _, m := range s.mail.Await(len(want)) {
		got = append(got, m.To[0].Address+" "+m.Subject+": "+m.Text)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Errorf("got the emails %q, want %q", got, want)
	}
}

func TestARowBecomesAnEmailAndAText(t *testing.T) {
	s := newBAMSite(t)
	table := s.fill("BAM_UTIL_KS", map[string]string{"Perú": "1200", "Chad": "601"})
	t.Chdir("../bam")
	r := s.run("bam.yaml")
	text := s.texts.Wait(1)[0]
	s.wantMail("ops@example.com Busy country: Perú made 1200 requests.")
	s.awaitEmpty(table)
	r.stop(syscall.SIGTERM)
	if text.To != "15555550123" || text.Text != "country:Perú,\nrequests:1200" || len(s.texts.State().Messages) != 1 || len(s.mail.Messages()) != 1 {
		t.Errorf("got the texts %+v and %d emails", s.texts.State().Messages, len(s.mail.Messages()))
	}
}

func TestTenantsHaveTheirOwnRowsRulesAndReceivers(t *testing.T) {
	s, dir, address := newBAMSite(t), t.TempDir(), vacantAddress(t)
	own, acme := s.fill("BAM_UTIL_KS", map[string]string{"Peru": "1200"}), s.fill("acme", map[string]string{"Chad": "1300"})
	for name, text := range map[string]string{
		"bam.yaml": fmt.Sprintf(`bam:
  files: [../bam/deployment/*]
  cassandra: {port: "${CASSANDRA_PORT}"}
  receiver: {address: %q}
  email: {host: "${SMTP_HOST}", port: "${SMTP_PORT}", from: bam@example.com}
  tenants:
    acme.com: {keyspace: acme, files: [../bam/deployment/*countr*, ../bam/deployment/plan.xml, %q]}`, address, filepath.Join(dir, "*.xml")),
		"mail.xml": `<eventFormatter name="BusyMail"><from streamName="busy_countries" version="1.0.0"/><to eventAdaptorType="email">
			<property name="email.address">a@acme.example, b@acme.example</property><property name="email.subject">{{country}}</property></to>
			<mapping type="text"><inline>{{requests}}</inline></mapping></eventFormatter>`,
		"hive-site.xml": `<configuration><property><name>notification.task.receiver.username</name><value>loader</value></property>
			<property><name>notification.task.receiver.password</name><value>pa${ss</value></property></configuration>`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r := s.run(filepath.Join(dir, "bam.yaml"))
	post := func(login, stream string) int {
		reply, err := http.Post("http://"+login+address+"/t/acme.com/events", "application/json",
			strings.NewReader(`{"streamId": "`+stream+`", "country": "Mali", "requestCount": 1400}`))
		if err != nil {
			return 0
		}
		defer reply.Body.Close()
		return reply.StatusCode
	}
	const login = "loader:pa$%7Bss@"
	redistest.Eventually(t, "the receiver takes an event", func() bool { return post(login, countries) == http.StatusOK })
	got := []int{post("", countries), post("loader:wrong@", countries), post(login, "other:1.0.0")}
	if want := []int{http.StatusUnauthorized, http.StatusUnauthorized, http.StatusBadRequest}; !slices.Equal(got, want) {
		t.Errorf("got the answers %v, want %v", got, want)
	}
	s.awaitEmpty(own)
	s.awaitEmpty(acme)
	s.wantMail("a@acme.example Chad: 1300", "a@acme.example Mali: 1400", "b@acme.example Chad: 1300", "b@acme.example Mali: 1400",
		"ops@example.com Busy country: Peru made 1200 requests.")
	r.stop(syscall.SIGTERM)
}
