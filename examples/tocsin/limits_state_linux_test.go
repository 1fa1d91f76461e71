package main

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/alerting/store/bolt"
	"github.com/tocsin/tocsin/internal/child"
)

func TestLimitsOfWhatAnEventMakes(t *testing.T) {
	skipIfRacing(t)
	const mebibyte = 1 << 20
	h := startCapped(t, 800, `sms: {sms: {twilio: {url: "http://127.0.0.1:1", account_sid: AC1, auth_token: t, from: "+15550100"}}}`, fmt.Sprintf(`
- {from: s, when: text_size != null, send: [{to: k, body: {text: "size {{len(text_size)}}", copies: %q}}]}
- {from: s, when: form != null, send: [{to: k, headers: {Content-Type: application/x-www-form-urlencoded}, body: "{{form}}"}]}
- {from: s, when: "pattern != null and matches('a', pattern)", send: [{to: k}]}
- {from: s, when: phones != null, send: [{to: sms, args: {to: "{{phones}}"}, body: hello}]}
- {from: doubled, when: "false", send: [{to: k}]}
streams:
  doubled: {from: s, steps: [{filter: seed != null}, {bloblang: %q}]}
`, strings.Repeat("{{text_size}}", 64), "let a = this.seed\n"+strings.Repeat("let a = $a + $a\n", 60)+"root = $a"))

	h.told = append(h.told, fmt.Sprint("size ", mebibyte-1))
	h.accept(padded(mebibyte-1+len(`{"text_size":""}`), `{"text_size":"*"}`))
	h.in.await(t, len(h.told))
	past := []struct{ event, cause string }{
		{`{"text_size":"` + padded(mebibyte+1, "*") + `"}`, "limit of 67108864 bytes"},
		{`{"form":{"` + padded(mebibyte, "*") + `":[` + strings.Repeat("1,", mebibyte) + `1]}}`, "limit of 67108864 bytes"},
		{`{"pattern":"` + strings.Repeat("[a-z]{1000}", 1400) + `"}`, "limit of 32000"},
		{`{"phones":[` + counted(1000, `"+1555010%04[1]d",`) + `"+15550200000"]}`, "1001 recipients"},
		{`{"seed":"ab"}`, "limit of 16777216 bytes"},
	}
	for i, c := range past {
		h.wantAnswer(c.cause, c.event, http.Header{}, 200, "")
		letters := command(t, 0, "dead", "list", "--json")
		if !strings.Contains(letters, fmt.Sprintf(", %d dead", i+1)) || !strings.Contains(letters, c.cause) {
			t.Errorf("want dead letter %d to say %q:\n%.500s", i+1, c.cause, letters)
		}
	}
	h.stop(syscall.SIGTERM)
}

// Were they all kept, the events of each case would pass the cap on anonymous memory.
// The cap on all memory is wide, as it also counts the mapped pages of their dead letters.
func TestLimitsOfState(t *testing.T) {
	skipIfRacing(t)
	const statement = "- {from: o, when: \"false\", send: [{to: k}]}\nstatements: [%q]"
	for name, c := range map[string]struct{ job, logged string }{
		"window":  {fmt.Sprintf(statement, "insert into o select count(*) as n, first(fill) as fill from s(fill is not null)#time(1 hour) having count(*) < 0"), "over its limit of 4000000 bytes"},
		"pattern": {fmt.Sprintf(statement, "insert into o select a.fill as fill from pattern [every a=s(fill is not null) -> s(id = a.id + 0.5)]"), "over its limit of 4000000 bytes"},
		"digest":  {"- {from: s, when: fill != null, digest: {key: id, for: 1h}, send: [{to: none, body: x}]}", "state_bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			h := startCapped(t, 400, "none: {file: {path: "+os.DevNull+"}}", c.job+"\ncapacity: {state_bytes: 4000000, memory_bytes: 4000000}")
			h.capOn(child.Anonymous, 80)
			for round := range 80 {
				if status := h.post(counted(32, fmt.Sprintf(`{"id":%d%%03[1]d,"fill":"%s"}`, round+1, padded(32<<10, "*"))+"\n")); status != http.StatusOK {
					t.Fatalf("got %d in round %d", status, round)
				}
			}
			wantText(t, h.log(), c.logged)
			h.wantUndisturbed()
			h.stop(syscall.SIGTERM)
		})
	}
}

func TestLimitsOfTheStore(t *testing.T) {
	down := startInbox(t)
	down.failures.Store(1 << 30)
	h := startCapped(t, 200, fmt.Sprintf("down: {http: {url: %q}}", down.URL), `
- {from: s, when: id != null, send: [{to: down, body: {text: "event {{id}}", fill: "{{fill}}"}, retry: {wait: 50ms, max_wait: 50ms}}]}
capacity: {store_bytes: 500000, destination_bytes: 500000}`)
	numbered := func(id int) string { return padded(64<<10, fmt.Sprintf(`{"id":%d,"fill":"*"}`, id)) }

	var taken []string
	for h.post(numbered(len(taken))) == http.StatusOK {
		if taken = append(taken, fmt.Sprint("event ", len(taken))); len(taken) > 8 {
			t.Fatal("more was taken than the Store may hold")
		}
	}
	if len(taken) < 3 {
		t.Fatalf("only %d events were taken", len(taken))
	}
	began := time.Now()
	h.wantAnswer("full", numbered(100), http.Header{}, 503, "could not all be delivered or stored")
	if took := time.Since(began); took > 5*time.Second {
		t.Errorf("the refusal took %v", took)
	}
	wantText(t, h.log(), "reached store_bytes (500000)")

	down.failures.Store(0)
	down.await(t, len(taken))
	h.stop(syscall.SIGTERM)
	if got, _ := down.received(); !slices.Equal(slices.Sorted(slices.Values(got)), taken) {
		t.Errorf("got %q, want %q", got, taken)
	}
	wantText(t, command(t, 0, "dead", "list"), "0 waiting (0 B), 0 dead")
}

func TestLimitsOfDedupeKeys(t *testing.T) {
	h := startCapped(t, 200, "", `
- {from: s, when: id != null, dedupe: {key: id, for: 1h}, send: [{to: k, body: {text: "key {{id}}"}}]}
store: {bolt: {max_keys: 3}}`)
	for id := range 3 {
		h.accept(fmt.Sprintf(`{"id":%d}`, id))
		h.told = append(h.told, fmt.Sprint("key ", id))
		h.in.await(t, len(h.told))
	}
	h.wantAnswer("a duplicate", `{"id":2}`, http.Header{}, 200, "")
	h.wantAnswer("a key too many", `{"id":3}`, http.Header{}, 503, "could not all be delivered or stored")
	wantText(t, h.log(), "dedupe keys have reached max_keys")
	h.stop(syscall.SIGTERM)
}

func TestLimitsOfSilences(t *testing.T) {
	h := startCapped(t, 200, "", "")
	h.stop(syscall.SIGTERM)
	var all store.Batch // as adding them one by one waits for the disk each time
	for i := 1; i < silence.Max; i++ {
		all.Put("silences", store.ID{byte(i >> 8), byte(i)}, fmt.Appendf(nil, `{"version":1,"when":"text == 'quiet %d'","until":"2999-01-01T00:00:00Z"}`, i))
	}
	db, err := bolt.Open(bolt.Config{Path: "tocsin-data/tocsin.db"})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.Commit(t.Context(), &all), db.Close()); err != nil {
		t.Fatal(err)
	}
	h.hook = startHook(t, "/")
	h.capAt(200)
	h.accept(`{"text":"quiet 999"}`)
	command(t, 0, "silence", "add", "--for", "1h", "--when", "last")
	wantText(t, command(t, 1, "silence", "add", "--for", "1h", "--all"), "there are already 1000 silences, which is the limit")
	h.wantUndisturbed()
	h.stop(syscall.SIGTERM)
}

// Were they all rendered as they are read, these events would take over a gigabyte.
func TestLimitsOfWaitingDeliveries(t *testing.T) {
	skipIfRacing(t)
	const events, rules = 40, 100
	rule := `- {name: r%d, from: s, when: fill != null, send: [{to: none, body: "{{fill}} {{fill}} {{fill}}"}]}` + "\n"
	h := startCapped(t, 400, "none: {file: {path: "+os.DevNull+"}}", counted(rules, rule)+"capacity: {memory_bytes: 8000000}")
	h.capOn(child.Anonymous, 250)
	h.accept(strings.Repeat(padded(100_000, `{"fill":"*"}`)+"\n", events))
	h.wantUndisturbed()
	h.stop(syscall.SIGTERM)
	wantText(t, h.log(), fmt.Sprintf("delivered=%d", events*rules+len(h.told)))
}
