package dms_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/alerting"
)

func withActions(actions ...string) string {
	return fmt.Sprintf(`ALERTING: {RULES: [{CONSUMER: {STREAM_NAME: s, GROUP: g}, DESTINATIONS: {HTTP: [%s]}}]}`, strings.Join(actions, ", "))
}

func TestDeliverySettings(t *testing.T) {
	text := withActions(`{NAME: a, URL: "http://crm.test/", ORDER_BY: id, RETRY_STATUSES: [404, 5xx], TIMEOUT: 2.5,
  CONCURRENCY: 3, RATE: "10", BURST: 4, BREAK_AFTER: 7, SIGN: {SECRETS: [whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz]},
  AUTH: {OAUTH2: {TOKEN_URL: "https://id.test/token", CLIENT_ID: me, CLIENT_SECRET: "p${x}", PARAMS: {Audience: crm}}}}`)
	job := load(t, nil, text)
	action := job.Config.Rules[0].Send[0]
	want(t, job.Config.Limits[action.To], alerting.Limits{Concurrency: 3, Rate: 10, Burst: 4, BreakAfter: 7})
	want(t, action.OrderBy != nil, true)

	var native strings.Builder
	if err := registry().Convert(&native, input(t, nil, text)); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"order_by: id", "timeout: 2.5s", "retry_statuses:", "client_id: me", "p$${x}", "Audience: crm", "secrets:"} {
		if !strings.Contains(native.String(), part) {
			t.Errorf("%q is not in:\n%s", part, &native)
		}
	}
	want(t, load(t, nil, native.String()).Routes, job.Routes)
}

func TestIdentitiesOutlastChangesToDeliverySettings(t *testing.T) {
	const plain = `{URL: "http://plain.test/"}`
	alone := load(t, nil, withActions(plain)).Routes
	want(t, alone[0].To, "http")
	before := load(t, nil, withActions(plain, `{URL: "http://crm.test/", AUTH: {BEARER: old}}`)).Routes
	after := load(t, nil, withActions(`{URL: "http://crm.test/", AUTH: {BEARER: new}, RATE: 5}`, plain)).Routes
	want(t, before[0], alone[0])
	want(t, []alerting.Route{after[1], after[0]}, before)

	byVariable := load(t, []string{"RX.ALERTING.RULES.0.DESTINATIONS.HTTP.0.AUTH.BEARER=x"}, withActions(`{URL: "http://crm.test/"}`))
	want(t, byVariable.Routes[0], before[1])

	named := func(more string) string {
		return load(t, nil, withActions(`{NAME: a, URL: "http://crm.test/"`+more+`}`)).Routes[0].Action
	}
	want(t, named(", TIMEOUT: 1"), named(""))
}

func TestMistakesInDeliverySettings(t *testing.T) {
	for setting, message := range map[string]string{
		`CONCURRENCY: -1`:                           "CONCURRENCY",
		`RETRY_STATUSES: [200]`:                     "from 400 to 599",
		`TIMEOUT: -1`:                               "TIMEOUT",
		`AUTH: {BARER: x}`:                          `did you mean "BEARER"`,
		`AUTH: {BASIC: {PASSWORD: x}}`:              "is required",
		`SIGN: {SECRETS: [short]}`:                  "SECRETS",
		`RATE: 1}, {URL: "http://a.test/", RATE: 2`: "give it a NAME",
	} {
		_, err := registry().Load(input(t, nil, withActions(`{URL: "http://a.test/", `+setting+`}`)))
		if err == nil || !strings.Contains(err.Error(), message) || !strings.Contains(err.Error(), "a.yaml:1:") {
			t.Errorf("%s: got %v, want %q at its place", setting, err, message)
		}
	}
}
