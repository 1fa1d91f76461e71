package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
)

func TestTenantHeadersAreIgnoredByDefault(t *testing.T) {
	s := newSite(t)
	s.runEmpty()
	s.post(s.local(sheds), tenantHeaders("farm", "/east")...)
	s.update(pen("Red", 10), tenantHeaders("not a name", "#")...)
	s.update(pen("Red", 20))
	if e := s.awaitHumidity("Red", "15.0"); e.Service != "" {
		t.Errorf("sent to the service %q", e.Service)
	}
}

func TestTenantsAreIsolatedAndOutliveAKill(t *testing.T) {
	s := newSite(t)
	east, west := tenantHeaders("farm", "/east"), tenantHeaders("farm", "/west")
	s.runEmpty("--multi-tenant")
	s.post(s.local(sheds), east...)
	s.post(s.local(sheds), west...)
	s.want(http.StatusOK, `"service":"farm","servicePath":"/west"`, http.MethodGet, configPath, "", west...)
	s.update(pen("Red", 10), east...)
	s.update(pen("Red", 50), west...)
	s.awaitSubscriptions(2)
	s.kill()

	s.runEmpty("--multi-tenant")
	// The kill may make the other tenant repeat an update, and so have the last word.
	await := func(path, humidity string) {
		t.Helper()
		s.broker.Await(path+" to have the humidity "+humidity, func() bool {
			return slices.ContainsFunc(s.broker.Updates(), func(e ngsitest.Entity) bool {
				return e.ID == "Red" && e.Service == "farm" && e.ServicePath == path && e.Attributes["humidity"].Text() == humidity
			})
		})
	}
	s.update(pen("Red", 20), east...)
	await("/east", "15.0")
	s.want(http.StatusOK, "", http.MethodDelete, configPath, "", east...)
	s.want(http.StatusOK, `"code":"472"`, http.MethodPost, updatePath, updateOf(pen("Red", 1)), east...)
	s.update(pen("Red", 60), west...)
	await("/west", "55.0")
}

func TestOnlyTheAPIMakesATenant(t *testing.T) {
	s := newSite(t)
	s.runEmpty("--multi-tenant")
	s.post(s.local(sheds), tenantHeaders("farm", "/east")...)
	s.want(http.StatusBadRequest, "", http.MethodPost, configPath, "{}", tenantHeaders("stray", "/")...)
	for _, other := range [][]string{nil, tenantHeaders("Farm", "/east"), tenantHeaders("farm", "/east/a"), tenantHeaders("stray", "/")} {
		s.want(http.StatusOK, `"code":"472"`, http.MethodPost, updatePath, updateOf(pen("Red", 1)), other...)
		s.want(http.StatusNotFound, "", http.MethodGet, configPath, "", other...)
		s.want(http.StatusOK, "", http.MethodDelete, configPath, "", other...)
	}
	for _, bad := range [][]string{tenantHeaders("a-b", "/"), tenantHeaders("farm", "east"), tenantHeaders("farm", "/a/#"), tenantHeaders("farm", "/a,/b")} {
		s.want(http.StatusBadRequest, `{"error":`, http.MethodPost, updatePath, updateOf(pen("Red", 1)), bad...)
		s.want(http.StatusBadRequest, `{"error":`, http.MethodPost, configPath, s.local(sheds), bad...)
	}
	if out, err := s.command("dead", "list", "--tenant", "stray"); err == nil || !strings.Contains(out, "there is no tenant stray/") {
		t.Errorf("got %v: %s", err, out)
	}
}

func TestDeadAndSilenceReachATenant(t *testing.T) {
	s := newSite(t)
	east := tenantHeaders("farm", "/east")
	prints := func(want string, args ...string) {
		t.Helper()
		if out, err := s.command(args...); err != nil || !strings.Contains(out, want) {
			t.Fatalf("%v: got %v and no %q in: %s", args, err, want, out)
		}
	}
	s.runEmpty("--multi-tenant")
	s.post(s.local(sheds), east...)
	mend := s.broker.Refuse("Red", http.StatusBadRequest)
	s.update(pen("Red", 10), east...)
	s.broker.Await("a dead letter", func() bool {
		out, _ := s.command("dead", "list", "--tenant", "farm/east")
		return strings.Contains(out, "refused")
	})
	prints("no dead letter matches", "dead", "list")
	prints("tenant farm/east", "silence", "add", "--tenant", "farm/east", "--rule", "Barn", "--when", "id == 'Blue'", "--for", "1h")
	s.stop()

	prints("has no silence", "silence", "list")
	prints("Blue", "silence", "list", "--tenant", "farm/east")
	prints("queued 1 dead letter", "dead", "replay", "--tenant", "farm/east", "--to", "Barn")
	mend()
	s.runEmpty("--multi-tenant")
	s.update(pen("Blue", 5), east...)
	s.awaitHumidity("Red", "10.0")
	if s.stop(); len(s.broker.Updates()) != 1 {
		t.Errorf("the broker got %+v", s.broker.Updates())
	}
}
