package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/internal/redistest"
)

// manualPath is the history-processor's own manual, which is not ours to ship.
const manualPath = "../../../shared/seeds/000_7b87bb3cd8dc11ba.txt"

type vendorManual struct {
	t    *testing.T
	text string
}

// example returns the first paragraph after heading that starts with opening.
func (m vendorManual) example(heading, opening string) string {
	m.t.Helper()
	_, section, _ := strings.Cut(m.text, heading)
	_, rest, ok := strings.Cut(section, "\n"+opening)
	if !ok {
		m.t.Fatalf("the manual has no %q under %q", opening, heading)
	}
	rest, _, _ = strings.Cut(rest, "\n\n")
	return opening + rest + "\n"
}

// entry turns an event into a stream entry's fields, and returns their JSON too.
func (m vendorManual) entry(event string) (fields []string, members map[string]json.RawMessage) {
	m.t.Helper()
	var compact bytes.Buffer
	if err := errors.Join(json.Compact(&compact, []byte(event)), json.Unmarshal(compact.Bytes(), &members)); err != nil {
		m.t.Fatal(err)
	}
	for name, value := range members {
		fields = append(fields, name, string(value))
	}
	return fields, members
}

func indent(text string, spaces int) string {
	return regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(text, strings.Repeat(" ", spaces)+"$1")
}

func TestExamplesOfTheHistoryProcessorsManual(t *testing.T) {
	text, err := os.ReadFile(manualPath)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the history-processor's manual is not beside the repository")
	} else if err != nil {
		t.Fatal(err)
	}
	server, crm := redistest.Start(t), startReceiver(t)
	_, port, _ := strings.Cut(server.Addr, ":")
	m := vendorManual{t, strings.NewReplacer(
		"http://request-printer:8080", crm.URL, "http://external-service.local", crm.URL, "<DESTINATION_URL>", crm.URL+"/device",
		"PORT: 6379", "PORT: "+port,
	).Replace(string(text))}
	fresh := func(event string) string {
		return regexp.MustCompile(`((?:ts|Timestamp)": )\d+`).ReplaceAllString(event, fmt.Sprint("${1}", time.Now().Unix()))
	}

	rules := "ALERTING:\n  ALLOWED: true\n  RULES:\n"
	for _, heading := range []string{"Rule 1: Delete", "Rule 2: Create"} {
		rules += "    - ALLOWED: true\n" + indent(
			m.example(heading, "CONDITION:")+m.example("defined per rule", "REDIS:")+
				m.example("Defines the source", "CONSUMER:")+m.example("Specifies how long", "EXPIRATION:")+
				"DESTINATIONS:\n  HTTP:\n"+indent(m.example("Example POST", "- METHOD")+m.example("Example GET", "- METHOD"), 4), 6)
	}
	// The variable sets rule 0 of the first file, so that file has none of its own.
	documenttest.Files(t, m.example("defined per rule", "REDIS:"), rules, m.example("Example Rule for Sending Campaign", "{"))
	variable := "RX.ALERTING.RULES.0=" + strings.TrimSpace(m.example("Configuring history-processor rule", "        json:"))

	var want []string
	for _, action := range []string{"DELETE", "CREATE"} {
		event := strings.Replace(m.example("Example input event", "{"), "DELETE", action, 1)
		for _, event := range []string{event, fresh(event)} { // as printed, each has long expired
			fields, _ := m.entry(event)
			publish(t, server, "dbservice_events", fields...)
		}
		want = append(want,
			fmt.Sprintf(`POST /post?action=%s&cpe=CPE1234 application/json {"action":%[1]q,"cpe":"CPE1234"}`, action),
			fmt.Sprintf(`GET /notify?action=%s&cpe=CPE1234 application/json`, action))
	}
	for _, heading := range []string{"`Data` examples", "is cpe.firstseen field", "is last CPE Inform message"} {
		event := m.example(heading, "{")
		current := fresh(event)
		publish(t, server, "notifications", "notification", event)
		publish(t, server, "notifications", "notification", current)
		_, sent := m.entry(current)
		want = append(want, fmt.Sprintf(`POST /device application/json {"SerialNumber":%s,"NotificationType":%s,"Timestamp":%s,"Data":%s}`,
			sent["SerialNumber"], sent["NotificationType"], sent["Timestamp"], sent["Data"]))
	}
	result := m.example("Example of an event from the cwmp_results", "{")
	for _, event := range []string{result, fresh(result)} {
		fields, _ := m.entry(event)
		publish(t, server, "cwmp_results", fields...)
	}
	_, sent := m.entry(result)
	_, scenario := m.entry(string(sent["scenario"]))
	want = append(want, fmt.Sprintf(`POST /post application/json {"SerialNumber":%s,"Result":%s,"Envid":%s}`, scenario["cpeid"], sent["result"], scenario["envID"]))

	r := start(t, []string{variable}, "run", "--allow-host", "127.0.0.1", "a.yaml", "b.yaml", "c.yaml")
	awaitSettled(t, server, "dbservice_events", "notifications", "cwmp_results")
	r.stop(syscall.SIGTERM)
	crm.wantExactly(t, want...)
	r.awaitLog("expired=6 ")
}
