package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tocsin/tocsin/internal/redistest"
)

// twoStatements is an edit of sheds that leaves its statement as it is.
func twoStatements() []string {
	return []string{`"statements": [`, `"statements": ["select count(*) from Pen", `}
}

func TestTheAPIFromNoConfigurationAndBack(t *testing.T) {
	s := newSite(t)
	s.runEmpty()
	s.want(http.StatusNotFound, `"code":"404"`, http.MethodGet, configPath, "")
	s.want(http.StatusNotFound, "", http.MethodGet, "/v1/admin/statements", "")
	s.want(http.StatusOK, "", http.MethodDelete, configPath, "")
	s.want(http.StatusOK, `"code":"472"`, http.MethodPost, updatePath, updateOf(pen("Red", 1)))
	s.want(http.StatusMethodNotAllowed, "", http.MethodPut, configPath, "")

	s.post(s.local(sheds, `"statements": [`, `"statements": ["select * from Pen", "select * from Pen", `))
	s.update(pen("Red", 10))
	s.awaitHumidity("Red", "10.0")
	s.want(http.StatusOK, `[{"name":"f7710bd7f61e5a2f69d3cc36aea9c70a","text":"select * from Pen"},{"name":"`, http.MethodGet, "/v1/admin/statements", "")
	shown := s.want(http.StatusOK, `"providers":[{"url":"`+s.provider.URL+`","serviceName":null,"servicePath":null,"authToken":null}]`, http.MethodGet, configPath, "")
	s.want(http.StatusBadRequest, "write the secret again", http.MethodPost, configPath, shown)
	s.post(strings.ReplaceAll(shown, "REDACTED", "another"))

	s.want(http.StatusOK, "", http.MethodDelete, configPath, "")
	s.want(http.StatusNotFound, "", http.MethodGet, configPath, "")
	s.post(s.local(sheds))
	s.update(pen("Red", 30))
	s.awaitHumidity("Red", "30.0") // and not the mean with what was deleted

	s.post(s.local(`{"host": "http://localhost:8080", "in": [], "out": [], "statements": []}`))
	s.want(http.StatusOK, `"in":[],"out":[],"statements":[]`, http.MethodGet, configPath, "")
	s.want(http.StatusOK, `"code":"472"`, http.MethodPost, updatePath, updateOf(pen("Red", 1)))
	s.awaitSubscriptions(0)
	s.stop()
}

func TestAPostedConfigurationWinsUntilTheFileChanges(t *testing.T) {
	s := newSite(t)
	file := s.file(s.local(sheds))
	s.run(file)
	s.update(pen("Red", 10))
	s.post(s.local(sheds, "AnyBarn", "Posted"))
	s.kill()

	s.run(s.file(" " + s.local(sheds) + "\r\n"))
	s.runner.awaitLog("the file is set aside")
	s.want(http.StatusOK, "Posted", http.MethodGet, configPath, "")
	s.update(pen("Red", 20))
	s.awaitHumidity("Red", "15.0")
	s.stop()

	s.run(s.file(s.local(sheds, "AnyBarn", "Edited")))
	s.runner.awaitLog("the file has changed")
	s.want(http.StatusOK, "Edited", http.MethodGet, configPath, "")
	s.want(http.StatusOK, "", http.MethodDelete, configPath, "")
	s.stop()

	s.run(file)
	s.want(http.StatusOK, "Edited", http.MethodGet, configPath, "")
}

func TestARejectedConfigurationChangesNothing(t *testing.T) {
	s := newSite(t)
	s.runEmpty()
	s.post(s.local(sheds))
	s.update(pen("Red", 10))
	before, shown := s.awaitSubscriptions(1), s.want(http.StatusOK, "", http.MethodGet, configPath, "")
	planted := filepath.Join(s.dir, "planted")
	for _, bad := range [][2]string{
		{`{"host": `, "unexpected end of JSON input"},
		{"host: x", "the body is not JSON"},
		{"[]", "must be an object"},
		{`{"sinks": {"f": {"file": {"path": "` + planted + `"}}}, "rules": []}`, "host: is required"},
		{s.local(sheds, `"type": "Pen", `, ""), `"reasonPhrase":"Configuration validation error"`},
		{s.local(sheds, "avg(humidity)", "avg(humid)"), `"reasonPhrase":"Failed to apply new configuration"`},
		{s.local(sheds, `"name": "barn",`, `"name": "barn", "jsonpath": "$BAD",`), `"reasonPhrase":"invalid jsonpath expression for attribute barn"`},
		{s.local(sheds, `"name": "unit",`, `"name": "unit", "jsonpath": "$BAD",`), `"reasonPhrase":"invalid jsonpath expression for metadata humidity/unit"`},
	} {
		s.want(http.StatusBadRequest, bad[1], http.MethodPost, configPath, bad[0])
	}
	s.want(http.StatusOK, shown, http.MethodGet, configPath, "")
	if after := s.awaitSubscriptions(1); after[0].ID != before[0].ID {
		t.Error("subscribed again")
	}
	s.kill()
	s.runEmpty()
	s.want(http.StatusOK, shown, http.MethodGet, configPath, "")
	s.update(pen("Red", 20))
	s.awaitHumidity("Red", "15.0")
}

func TestRequestsWaitOutASwitchAndAreEachCountedOnce(t *testing.T) {
	s := newSite(t)
	counting := []string{"avg(humidity)", "sum(humidity)"}
	s.run(s.file(s.local(sheds, counting...)))
	s.awaitSubscriptions(1)
	var senders sync.WaitGroup
	var sent atomic.Int64
	var done atomic.Bool
	for i := range 4 {
		senders.Go(func() {
			for n := 0; !done.Load() && n < 1000; n++ {
				var status int
				var reply string
				if i > 0 {
					status, reply = s.call(http.MethodPost, updatePath, updateOf(pen("Red", 1)))
				} else {
					answer := s.provider.Notify(s.provider.Subscriptions()[0], pen("Red", 1))
					status, reply = answer.Status, answer.Body
				}
				if sent.Add(1); status != http.StatusOK || !strings.Contains(reply, allIsOK) {
					t.Errorf("got %d %s", status, reply)
				}
			}
		})
	}
	defer senders.Wait()
	defer done.Store(true)
	for range 5 {
		s.post(s.local(sheds, append(twoStatements(), counting...)...))
		s.post(s.local(sheds, counting...))
	}
	done.Store(true)
	senders.Wait()
	s.awaitHumidity("Red", fmt.Sprint(sent.Load(), ".0"))
}

func TestWaitingUpdatesOutliveASwitch(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds)))
	mend := s.broker.Break(http.StatusServiceUnavailable)
	s.update(pen("Red", 10))
	s.broker.Await("an attempt", func() bool { return len(s.broker.Requests()) > 0 })
	s.post(s.local(sheds, append(twoStatements(), "hay-s3cret-hay", "fresh")...))
	mend()
	s.awaitHumidity("Red", "10.0")
	if all := s.broker.Requests(); all[len(all)-1].Header.Get("X-Auth-Token") != "fresh" {
		t.Error("the update went with the old token")
	}
}

func TestTokensAreNeitherShownNorStoredInClear(t *testing.T) {
	s := newSite(t)
	s.runEmpty()
	text := s.local(sheds, `"authToken"`, `"authTokn": "typo-s3cret", "authToken"`)
	s.post(strings.Replace(text, s.provider.URL, strings.Replace(s.provider.URL, "//", "//me:url-s3cret@", 1), 1))
	shown := s.want(http.StatusOK, `"authToken":"REDACTED"`, http.MethodGet, configPath, "")
	s.stop()
	stored, err := os.ReadFile(filepath.Join(s.dir, "tocsin.db"))
	for place, text := range map[string]string{"reply": shown, "log": s.runner.log(), "store": string(stored)} {
		if err != nil || strings.Contains(text, "s3cret") {
			t.Errorf("a secret is in the %s, or: %v", place, err)
		}
	}

	s.environ = []string{"TOCSIN_CONFIG_KEY=not the key that sealed it"}
	s.runEmpty()
	s.runner.awaitLog("sealed with another key")
	s.stop()

	s.environ = nil
	s.runEmpty()
	s.update(pen("Red", 10))
	s.wantAverage("Red", "humidity", "10.0", "percent", "X-Auth-Token", "hay-s3cret-hay")
}

func TestTheAPIIsNotOpen(t *testing.T) {
	s := newSite(t)
	s.runEmpty()
	for _, header := range [][]string{
		{"Origin", "http://" + s.address, "Sec-Fetch-Site", "same-origin"}, {"Origin", "null"}, {"Sec-Fetch-Site", "cross-site"},
		{"Host", "rebound.example"}, {"X-Forwarded-For", "192.0.2.1"},
	} {
		s.want(http.StatusForbidden, "", http.MethodPost, configPath, s.local(sheds), header...)
		s.want(http.StatusForbidden, "", http.MethodGet, configPath, "", header...)
	}
	s.want(http.StatusUnsupportedMediaType, "", http.MethodPost, configPath, s.local(sheds), "Content-Type", "text/plain")
	s.want(http.StatusNotFound, "", http.MethodGet, configPath, "")
	s.stop()

	s.environ = []string{"TOCSIN_ADMIN_TOKEN=open sesame"}
	s.runEmpty()
	s.want(http.StatusUnauthorized, "", http.MethodPost, configPath, s.local(sheds))
	s.want(http.StatusUnauthorized, "", http.MethodDelete, configPath, "", "Authorization", "Bearer open")
	s.post(s.local(sheds), "Authorization", "Bearer open sesame", "Host", "cep.example", "X-Forwarded-For", "192.0.2.1")
	s.want(http.StatusOK, "Pen", http.MethodGet, configPath, "", "X-Auth-Token", "open sesame")
	s.update(pen("Red", 1))
}

func TestReplicasShareAPostedConfiguration(t *testing.T) {
	server, first := redistest.Start(t), newSite(t)
	first.environ = []string{"TOCSIN_CONFIG_KEY=the same on both machines"}
	second := *first
	second.address, second.dir = vacantAddress(t), t.TempDir()
	first.runEmpty("--store", "redis://"+server.Addr)
	second.runEmpty("--store", "redis://"+server.Addr)

	first.post(first.local(sheds))
	first.update(pen("Red", 10))
	second.runner.awaitLog("standing by")
	second.want(http.StatusServiceUnavailable, "", http.MethodGet, "/readyz", "")
	second.want(http.StatusServiceUnavailable, "", http.MethodPost, updatePath, updateOf(pen("Red", 90)))
	first.stop()
	second.broker.Await("the standby to take over", func() bool {
		status, _ := second.call(http.MethodGet, "/readyz", "")
		return status == http.StatusOK
	})
	second.update(pen("Red", 20))
	second.wantAverage("Red", "humidity", "15.0", "percent", "X-Auth-Token", "hay-s3cret-hay")
	second.want(http.StatusOK, "", http.MethodDelete, configPath, "")
	second.awaitSubscriptions(0)
}
