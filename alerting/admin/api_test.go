package admin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
	"github.com/tocsin/tocsin/source"
)

type letters struct {
	Letters []struct {
		ID    string
		Event excerpt
	}
	Next string
}

func TestMistakesAreNamedAndChangeNothing(t *testing.T) {
	p := newPlant(t, must(admin.New(admin.Config{})), "")
	p.bury(t, `{"bar": 7}`)
	known, unknown := call[letters](t, p, "GET letters", "").Letters[0].ID, strings.Repeat("0", 31)+"1"
	for _, c := range []struct{ request, body, want string }{
		{"GET flow?sort=size", "", "400 sort: must be one of"},
		{"GET flow?rules_offset=-1", "", "400 rules_offset: must be a whole number"},
		{"GET flow?tenant=north", "", `404 no engine runs for the tenant "north"`},
		{"GET flow?q=" + strings.Repeat("x", 9000), "", "414 the query is longer"},
		{"GET history?outcome=lost", "", "400 outcome: must be one of"},
		{"GET names?of=people", "", "400 of: must be one of"},
		{"GET letters?reason=refuse", "", `400 did you mean "refused"?`},
		{"GET letters?before=1", "", "400 before: must be an ID"},
		{"GET letter?id=" + unknown, "", "404 the store has no dead letter"},
		{"POST purge", `{}`, "400 give ids or a filter"},
		{"POST purge", `{"rule": ""}`, "400 give ids or a filter"},
		{"POST purge", `{"ids": [], "all": true}`, "400 ids: must not be empty"},
		{"POST purge", `{"all": true, "rules": "heat"}`, `400 unknown field "rules"`},
		{"POST purge", `{"all": true} {"rule": "heat"}`, "400 more follows"},
		{"POST purge", fmt.Sprintf(`{"ids": [%q, %q]}`, known, unknown), "404 has no dead letter " + unknown},
		{"POST purge", `{"rule": "` + strings.Repeat("x", 70000) + `"}`, "413 the body is larger"},
		{"POST replay", `{"all": true, "to": "heet"}`, `400 to: no rule or action is named "heet"; did you mean "heat"?`},
		{"POST silences", `{"rule": "heat"}`, `400 either "for" or "until"`},
		{"POST silences", `{"rule": "heat", "for": "2"}`, "400 for: must be a positive duration"},
		{"POST silences", `{"rule": "heat", "until": "2001-01-01T00:00:00Z"}`, "400 must end in the future"},
		{"POST silences", `{"when": " ", "for": "1h"}`, "400 to silence everything"},
		{"POST silences", `{"when": "bar = 1", "for": "1h"}`, "400 when: "},
		{"DELETE silences?id=" + unknown, "", "404 the store has no silence"},
		{"POST explain", `{"event": "` + strings.Repeat("x", 5<<20) + `"}`, "413 the body is larger"},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		status, cause, _ := strings.Cut(c.want, " ")
		w := serve(p, local(method, "/api/"+target, c.body))
		var answer struct{ Error string }
		if json.Unmarshal(w.Body.Bytes(), &answer) != nil || fmt.Sprint(w.Code) != status || !strings.Contains(answer.Error, cause) {
			t.Errorf("%.40s %.60s: %d %s, want %s", c.request, c.body, w.Code, w.Body, c.want)
		}
	}
	if len(call[letters](t, p, "GET letters", "").Letters) != 1 || len(call[struct{ Silences []struct{} }](t, p, "GET silences", "").Silences) != 0 {
		t.Error("a request that was refused changed the store")
	}
}

func TestLettersArePagedRedirectedAndPurged(t *testing.T) {
	p := newPlant(t, must(admin.New(admin.Config{})), "")
	long := `{"bar": 9, "note": "` + strings.Repeat("x", 1000) + `"}`
	p.bury(t, `{"bar": 7}`, `{"bar": 8}`, long)

	first := call[letters](t, p, "GET letters?limit=2&destination=pager", "")
	second := call[letters](t, p, "GET letters?limit=2&before="+first.Next, "")
	if len(first.Letters) != 2 || !first.Letters[0].Event.Cut || len(second.Letters) != 1 || second.Letters[0].Event.Text != `{"bar": 7}` || second.Next != "" {
		t.Fatalf("pages %+v and %+v", first, second)
	}
	id := first.Letters[0].ID
	if got := call[struct{ Event excerpt }](t, p, "GET letter?id="+id, "").Event; got != (excerpt{long, len(long), false}) {
		t.Errorf("the letter's event is %+v", got)
	}

	call[struct{}](t, p, "POST replay", fmt.Sprintf(`{"ids": [%q], "to": "heat", "force": true}`, id))
	eventually(t, "the other rule's sink has it", func() bool { return p.noted.Load() == 1 })
	for _, c := range []struct {
		rule string
		want int
	}{{"heat", 0}, {"pressure", 2}} {
		if got := call[map[string]int](t, p, "POST purge", `{"rule": "`+c.rule+`"}`)["purged"]; got != c.want {
			t.Errorf("purged %d of %s, want %d", got, c.rule, c.want)
		}
	}
}

func TestWhatARuleLetOutIsExplainedAtItsInput(t *testing.T) {
	p := &plant{Handler: must(admin.New(admin.Config{})), events: source.NewPush()}
	cfg := manyRules(1, p.events)
	cfg.Rules[0].Throttle = &expiry.Throttle{Per: time.Hour}
	run(t, p.Handler, "", cfg)
	p.submit(t, `{"pump": 0}`)
	var sent recent
	eventually(t, "it is delivered", func() bool {
		sent = call[recent](t, p, "GET history?outcome=delivered", "")
		return sent.Matching == 1
	})
	question := fmt.Sprintf(`{"event": %q, "stream": %q}`, sent.Events[0].Event.Text, sent.Events[0].Stream)
	if x := call[alerting.Explanation](t, p, "POST explain", question); x.Summary != "throttled (Pump-0)" {
		t.Errorf("%s is explained as %s", question, x)
	}
}

func TestNoAnswerHoldsASecret(t *testing.T) {
	const secret = "s3cr3t-Value"
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.RequestURI+" "+r.Header.Get("Authorization"), http.StatusForbidden)
	}))
	h, events := must(admin.New(admin.Config{})), source.NewPush()
	hook := must(httpsink.New(httpsink.Config{URL: server + "/hook?token=" + secret, Headers: map[string]string{"Authorization": "Bearer " + secret}}))
	run(t, h, "", alerting.Config{
		Sources: map[string]source.Source{"plant": events}, Sinks: map[string]sink.Sink{"hook": hook},
		Rules: []alerting.Rule{rule("all", "plant", "bar > 0", "hook")},
	})
	if err := events.SubmitMessage(t.Context(), source.Message{Data: []byte(`{"bar": 1}`), Headers: event.Fields{{Name: "X-Api-Key", Value: secret}}}); err != nil {
		t.Fatal(err)
	}
	for request, want := range map[string]string{"GET flow": "hook", "GET history": "X-Api-Key", "GET letters": "X-Api-Key", "POST explain": "Authorization"} {
		if answer := string(call[json.RawMessage](t, h, request, `{"event": "\ufeff{\"bar\": 1}"}`)); strings.Contains(answer, secret) || !strings.Contains(answer, want) {
			t.Errorf("%s answers %s", request, answer)
		}
	}
}

func TestTenantsAreKeptApart(t *testing.T) {
	h := must(admin.New(admin.Config{}))
	status := func(target string) int { return serve(h, local("GET", "/api/"+target, "")).Code }
	if got := status("flow"); got != http.StatusServiceUnavailable {
		t.Errorf("status %d with no engine", got)
	}
	east := newPlant(t, h, "east")
	east.bury(t, `{"bar": 7}`)
	if call[recent](t, h, "GET history", "").Matching != 1 {
		t.Error("the only tenant needs naming")
	}
	newPlant(t, h, "west")
	if call[recent](t, h, "GET history?tenant=west", "").Matching != 0 || len(call[letters](t, h, "GET letters?tenant=west", "").Letters) != 0 {
		t.Error("west sees the events of east")
	}
	if got := status("flow"); got != http.StatusBadRequest {
		t.Errorf("status %d with no tenant named", got)
	}

	releaseOld, releaseNew := h.Watch("east", east.engine), h.Watch("east", east.engine)
	if releaseOld(); call[recent](t, h, "GET history?tenant=east", "").Matching != 1 {
		t.Error("the history did not outlast a change of engine")
	}
	if releaseNew(); status("flow?tenant=east") != http.StatusNotFound {
		t.Error("an engine is shown after its release")
	}
}
