package admin_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"github.com/tocsin/tocsin/alerting/admin"
)

// markup would set a mark if it were ever taken for HTML.
const markup = `<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>`

func listen(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func TestOnCallInABrowser(t *testing.T) {
	p := newPlant(t, must(admin.New(admin.Config{})), "")
	hostile := `{"pump": "` + markup + `", "bar": 7, "serial": 9007199254740993}`
	p.bury(t, hostile)
	url, b := listen(t, http.StripPrefix("/ops/alerts", p)), newTab(t)
	showsAsText := func(selector string) {
		t.Helper()
		b.find(selector, markup)
		if b.MustEval(`() => "ran" in window || document.querySelector("main script, main img") !== null`).Bool() {
			t.Fatalf("the event's text became markup in %s", selector)
		}
	}

	b.MustNavigate(url + "/ops/alerts")
	b.find(".rules .node", "1 dead")
	b.fill("q", "celsius")
	b.find(".rules header", "1 of 2")
	b.click(".destinations .name", "pager")
	b.find(".rules", "None matches")

	b.open("History")
	b.click("summary", markup)
	showsAsText("pre")
	b.find("pre", "9007199254740993")
	b.click("button", "Explain")
	b.find("article h3", "notified")
	showsAsText(".request pre")

	b.open("Dead letters")
	b.click("summary", markup)
	showsAsText("pre")
	b.click("li button", "Replay")
	b.click("dialog button", "Replay")
	b.find("#notice", "Queued 1 dead letter")
	b.find(".empty", "No dead letters")
	eventually(t, "the replay is delivered", func() bool { return p.paged.Load() == 1 })

	b.open("Silences")
	b.fill("rule", "pressure")
	b.fill("when", "bar < 8")
	b.fill("comment", markup)
	b.Keyboard.MustType(input.Enter)
	showsAsText("main li")
	eventually(t, "the silence holds", func() bool {
		p.submit(t, hostile)
		return p.engine.Stats().Silenced > 0
	})

	b.open("Explain")
	b.find("article h3", "silenced")
	b.fill("event", `{"pump": "`+markup+`", "bar": 2}`)
	b.click("button", "Explain")
	b.find(".reasons p", "bar is 2")
	showsAsText(".reasons code")

	b.open("Silences")
	b.click("li button", "End")
	b.click("dialog button", "End silence")
	b.find(".empty", "No silences")
}

func TestSigningInAndPickingATenantInABrowser(t *testing.T) {
	const token = "sésame ✓"
	h := must(admin.New(admin.Config{Token: token}))
	newPlant(t, h, "east")
	newPlant(t, h, "west").bury(t, `{"bar": 7}`, `{"bar": 8}`, `{"bar": 9}`)
	url, b := listen(t, h), newTab(t)

	b.MustNavigate(url + "/#letters")
	b.fill("token", "wrong")
	b.Keyboard.MustType(input.Enter)
	b.find("[role=alert]", "refused")
	b.fill("token", token)
	b.Keyboard.MustType(input.Enter)
	b.find(".empty", "No dead letters")
	for _, complaint := range b.takeComplaints() {
		if !strings.Contains(complaint, "401") {
			t.Errorf("the browser reports: %s", complaint)
		}
	}

	loaded := b.WaitNavigation(proto.PageLifecycleEventNameLoad)
	b.find("#tenants select", "west").MustFocus()
	b.Keyboard.MustType(input.ArrowDown)
	loaded()
	b.click("li input", "")
	b.click("button", "Purge selected")
	b.click("dialog button", "Purge")
	b.find("[role=status]", "2 letters")
	b.click("button", "Purge all")
	b.click("dialog button", "Purge")
	b.find("#notice", "Purged 2 dead letters")
	if address := b.MustInfo().URL; address != url+"/?tenant=west#letters" {
		t.Errorf("the address is %s", address)
	}
}
