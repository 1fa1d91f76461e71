package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/document/documenttest"
	"github.com/tocsin/tocsin/internal/redistest"
)

func TestHistoryProcessorJob(t *testing.T) {
	server, crm := redistest.Start(t, redistest.Password("hunter2")), startReceiver(t)
	file, err := os.ReadFile("testdata/history-processor.yaml")
	if err != nil {
		t.Fatal(err)
	}
	documenttest.Files(t, strings.ReplaceAll(string(file), "http://receiver.invalid", crm.URL))
	environ := append(redisVariables(server), "RX.REDIS.PASSWORD=hunter2", `RX.ALERTING.RULES.9=json:{
  "ALLOWED": true,
  "CONDITION": "",
  "CONSUMER": {"BLOCK_TIMEOUT": 10, "GROUP": "devices", "STREAM_NAME": "notifications"},
  "EXPIRATION": {"SECONDS": 7200, "TS": "notification.Timestamp"},
  "DESTINATIONS": {"HTTP": [{
    "METHOD": "POST", "URL": "`+crm.URL+`/notifications", "RETRIES": 2,
    "HEADERS": {"Content-Type": "application/json"},
    "BODY": {"Device": "__stream__:notification.SerialNumber", "At": "__stream__:notification.Timestamp", "Data": "__stream__:notification.Data"}
  }]}
}
`)

	now, old := fmt.Sprintf("%d.0146933", time.Now().Unix()), fmt.Sprint(time.Now().Add(-3*time.Hour).Unix())
	record := func(action, id, ts string) {
		publish(t, server, "records", "record", fmt.Sprintf(`{"action":%q,"id":%q,"ts":%s,"URL":"%s/chosen"}`, action, id, ts, crm.URL))
	}
	record("DELETE", "R 1&x", now) // before the group exists
	r := start(t, environ, "run", "--allow-host", "127.0.0.1", "a.yaml")
	awaitSettled(t, server, "records")
	record("CREATE", "R2", now)
	record("UPDATE", "R3", now)
	record("DELETE", "R4", old)
	for _, ts := range []string{now, old} {
		publish(t, server, "notifications", "notification", `{"SerialNumber":"S1","Timestamp":`+ts+`,"Data":{"a.b":0,"c":[null]}}`)
		for _, kind := range []string{"campaign", "manual"} {
			publish(t, server, "results", "scenario_type", kind, "result", `["Reboot"]`, "scenario", `{"cpeid":"S2","envID":"C:1","end_ts":`+ts+`}`)
		}
	}
	awaitSettled(t, server, "records", "notifications", "results")
	r.stop(syscall.SIGTERM)

	crm.wantExactly(t,
		`POST /records?device=R%201%26x&what=DELETE application/json {"what":"DELETE","device":"R 1&x"}`,
		`GET /chosen?device=R%201%26x&what=DELETE application/json`,
		`POST /records?device=R2&what=CREATE application/json {"what":"CREATE","device":"R2"}`,
		`GET /chosen?device=R2&what=CREATE application/json`,
		`POST /notifications application/json {"Device":"S1","At":`+now+`,"Data":{"a.b":0,"c":[null]}}`,
		`POST /campaigns application/json {"Device":"S2","Outcome":["Reboot"],"Run":"C:1"}`)
	for _, text := range []string{"--allow-host", "to=" + crm.URL, "stream records group history", "read=10 ", "expired=3 ", "delivered=6 ", "dead=0 "} {
		if !strings.Contains(r.log(), text) {
			t.Errorf("the log lacks %q", text)
		}
	}
	if strings.Contains(r.log(), "hunter2") {
		t.Error("the log holds the password")
	}
	if server.Client.Exists(t.Context(), "unread").Val() != 0 {
		t.Error("a rule that is switched off opened a reader")
	}
}

func TestSwitchedOffRunnerIdles(t *testing.T) {
	documenttest.Files(t, "REDIS: {PORT: 1}\nALERTING: {ALLOWED: false}")
	r := start(t, nil, "run", "a.yaml")
	r.awaitLog("idle until stopped")
	if log := r.log(); !strings.Contains(log, "ALERTING.ALLOWED is false") || strings.Contains(log, "msg=stopped") {
		t.Error("the runner did not say why it idles, or did not wait")
	}
	r.stop(os.Interrupt)
}

func TestRunnersNeverShareAName(t *testing.T) {
	server := redistest.Start(t)
	documenttest.Files(t, fmt.Sprintf(`sources: {in: {redis: {address: %q, stream: s, group: g}}}
sinks: {out: {file: {path: "-"}}}
rules: [{from: in, send: [{to: out}]}]`, server.Addr))
	named := func(flags ...string) (*runner, string) {
		r := start(t, nil, append([]string{"run", "a.yaml"}, flags...)...)
		r.awaitLog("msg=sending")
		return r, regexp.MustCompile(`instance=\S+`).FindString(r.log())
	}
	first, firstName := named()

	refused := start(t, nil, "run", "a.yaml")
	refused.wantExit(1) // while the first still runs, so it did not wait for the lock
	refused.awaitLog("in use by another process")

	second, secondName := named("--store", "redis://"+server.Addr+"?namespace=mine")
	second.awaitLog("namespace mine")
	first.stop(syscall.SIGTERM)
	restarted, restartedName := named()
	if secondName == firstName || restartedName != firstName {
		t.Errorf("first %s, second %s, restarted %s", firstName, secondName, restartedName)
	}
	second.stop(os.Interrupt)
	restarted.stop(os.Interrupt)
}
