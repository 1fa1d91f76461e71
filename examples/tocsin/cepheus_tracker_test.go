package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
)

// Each test here is of a fault that was reported against Cepheus, or is in its design.

func providerWith(keys string) []string {
	return []string{`["http://localhost:8081"]`, `[{"url": "http://localhost:8081", ` + keys + `}]`}
}

func (s *site) publishIn(service, path string, e ngsitest.Entity) {
	e.Service, e.ServicePath = service, path
	s.provider.Publish(e)
}

func TestAPatternsNotificationOfSeveralEntitiesGivesOutput(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds)))
	s.awaitSubscriptions(1)
	other, bad := pen("Blue", 20), entity("Pen", "Pen3", "humidity", "damp")
	other.ID = "Pen2"
	s.provider.Publish(pen("Red", 10), bad, other)
	s.awaitHumidity("Red", "10.0")
	s.awaitHumidity("Blue", "20.0")
}

func TestDeletingTheConfigurationUnsubscribes(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds)))
	sub := s.awaitSubscriptions(1)[0]
	s.want(http.StatusOK, "", http.MethodDelete, configPath, "")
	if left := s.provider.Subscriptions(); len(left) > 0 {
		t.Errorf("left %+v", left)
	}
	if answer := s.provider.Notify(sub, pen("Red", 1)); !strings.Contains(answer.Body, `"code":"470"`) {
		t.Errorf("a late notification got %+v", answer)
	}
}

func TestATenantHearsFromAProviderOfAnotherService(t *testing.T) {
	s := newSite(t)
	s.runEmpty("--multi-tenant")
	// Each provider's headers name the other tenant.
	s.post(s.local(sheds, providerWith(`"serviceName": "west"`)...), tenantHeaders("east", "/")...)
	s.post(s.local(sheds, providerWith(`"serviceName": "east"`)...), tenantHeaders("west", "/")...)
	for _, sub := range s.awaitSubscriptions(2) {
		s.publishIn(sub.Service, "", pen("From_"+sub.Service, 10))
		sub.URL, _, _ = strings.Cut(sub.URL, "?") // which leaves only the id to go by
		s.provider.Await("the id to be known", func() bool {
			return strings.Contains(s.provider.Notify(sub, pen("From_"+sub.Service, 20)).Body, allIsOK)
		})
	}
	for barn, want := range map[string]string{"From_west": "east", "From_east": "west"} {
		if e := s.awaitHumidity(barn, "15.0"); e.Service != want {
			t.Errorf("%s came through the tenant %q", barn, e.Service)
		}
	}
}

func TestACrashDoublesNoSubscription(t *testing.T) {
	s := newSite(t)
	file := s.file(s.local(sheds, "avg(", "sum("))
	s.run(file)
	s.awaitSubscriptions(1)
	s.provider.Publish(pen("Red", 1))
	s.kill()
	s.run(file)
	s.provider.Publish(pen("Red", 10))
	s.awaitSubscriptions(1)
	s.update(pen("Red", 100))
	s.awaitHumidity("Red", "111.0")
	s.stop()
	s.awaitSubscriptions(0)
}

func TestPostingAnotherServicePathSubscribesAgain(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds, providerWith(`"serviceName": "farm", "servicePath": "/old"`)...)))
	s.awaitSubscriptions(1)
	s.post(s.local(sheds, providerWith(`"serviceName": "farm", "servicePath": "/new"`)...))
	s.provider.Await("only the new subscription", func() bool {
		subs := s.provider.Subscriptions()
		return len(subs) == 1 && subs[0].ServicePath == "/new"
	})
	s.publishIn("farm", "/new", pen("Red", 10))
	s.awaitHumidity("Red", "10.0")
}

func TestRepostingKeepsUnchangedStatementsAndSubscriptions(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds)))
	first := s.awaitSubscriptions(1)[0]
	s.update(pen("Red", 10))
	s.post(s.local(sheds))
	s.post(s.local(sheds, twoStatements()...))
	s.provider.Publish(pen("Red", 20))
	s.awaitHumidity("Red", "15.0")
	if s.awaitSubscriptions(1)[0].ID != first.ID {
		t.Error("subscribed again")
	}
	s.post(s.local(sheds, "1 hour", "2 hours"))
	s.update(pen("Red", 90))
	s.awaitHumidity("Red", "90.0")
}

func TestAChangedVariableTakesEffect(t *testing.T) {
	s := newSite(t)
	offsetBy := func(n string) string {
		return s.local(sheds, `"statements": [`, `"statements": ["create variable int drift = `+n+`", `, "avg(humidity)", "last(humidity) + drift")
	}
	s.run(s.file(offsetBy("1")))
	s.update(pen("Red", 10))
	s.awaitHumidity("Red", "11.0")
	s.post(offsetBy("5"))
	s.update(pen("Red", 10))
	s.awaitHumidity("Red", "15.0")
}

func TestRepliesAreJSONByDefaultAndShapedByOperation(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds)))
	for operation, shape := range map[string]string{
		"updateContext": `"errorCode":{"code":"400"`, "notifyContext": `{"responseCode":{"code":"400"`,
		"subscribeContext": `{"subscribeError":{"errorCode":{"code":"400"`, "unsubscribeContext": `{"statusCode":{"code":"400"`,
	} {
		s.want(http.StatusOK, shape, http.MethodPost, "/ngsi10/"+operation, "{", "Accept", "*/*")
	}
}

func TestAFailureInsideTheBrokersReplyIsRetried(t *testing.T) {
	s := newSite(t)
	s.run(s.file(s.local(sheds)))
	mend := s.broker.BreakInside(http.StatusInternalServerError)
	s.update(pen("Red", 10))
	s.broker.Await("an attempt", func() bool { return len(s.broker.Requests()) > 0 })
	mend()
	s.awaitHumidity("Red", "10.0")
}

func TestLongsPointsAndBooleansComeOutAsTheyWentIn(t *testing.T) {
	s := newSite(t)
	attributes := `"attributes": [{"name": "n", "type": "long"}, {"name": "spot", "type": "geo:point"}, {"name": "ok", "type": "bool"}]`
	s.run(s.file(s.local(`{"host": "http://localhost:8080", "in": [{"id": "a", "type": "Probe", ` + attributes + `}],
		"out": [{"id": "Fallback", "type": "Out", "brokers": ["http://localhost:8082"], ` + attributes + `}],
		"statements": ["insert into Out select n + 1 as n, spot, not ok as ok from Probe"]}`)))
	// Each is sent as a string, and converted to the type that is configured.
	s.update(entity("Probe", "a", "n", "9007199254740992", "spot", "48.1, 2.5", "ok", "true"))
	s.awaitValue(s.broker, "Fallback", "n", "9007199254740993")
	s.awaitValue(s.broker, "Fallback", "spot", "48.1, 2.5")
	s.awaitValue(s.broker, "Fallback", "ok", "false")
}
