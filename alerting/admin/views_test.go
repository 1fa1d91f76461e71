package admin_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/admin"
	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/expiry"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/template"
)

type laggingPush struct{ *source.Push }

func (laggingPush) Lag(context.Context) (source.Lag, error) {
	return source.Lag{Events: 140, Age: 2 * time.Second}, nil
}

// runBusily runs 1,000 rules under a swelling load, with one sink down and one that refuses.
func runBusily(t *testing.T, h *admin.Handler) {
	devices, orders := source.NewPush(), source.NewPush()
	answering := func(err error) sink.Sink {
		return sink.Func(func(context.Context, sink.Notification) error { return err })
	}
	rules := []alerting.Rule{
		rule("pressure-high", "devices", `bar > 8 and pump != 'spare'`, "pagerduty", "slack"),
		rule("battery-low", "devices", `battery < 15`, "slack"),
		rule("overheating", "north-site", `celsius >= 95`, "pagerduty"),
		rule("large-order", "orders", `total > 950 and currency == 'EUR'`, "crm"),
		rule("payment-failed", "orders", `status == 'declined'`, "email"),
		rule("refund", "orders", `status == 'refunded'`, "ledger"),
	}
	rules[1].Dedupe = &expiry.Dedupe{Key: template.MustKey("pump"), For: 5 * time.Second}
	for i := len(rules); i < 1000; i++ {
		rules = append(rules, rule(fmt.Sprintf("pump-%d-stalled", i), "devices", fmt.Sprintf(`pump == 'P%d' and bar < 0.5`, i), "slack"))
	}
	run(t, h, "production", alerting.Config{
		Sources: map[string]source.Source{"devices": laggingPush{devices}, "orders": orders},
		Streams: []alerting.Stream{{Name: "north-site", From: "devices", Steps: []alerting.Step{{Filter: condition.MustCompile(`site == 'north'`)}}}},
		Sinks: map[string]sink.Sink{
			"pagerduty": answering(nil), "slack": answering(nil), "email": answering(nil),
			"crm": answering(errors.New("503 Service Unavailable")), "ledger": answering(sink.Permanent(errors.New("422 Unprocessable Entity: no such account"))),
		},
		Rules: rules,
	})
	go func() {
		random := rand.New(rand.NewPCG(1, 2))
		for tick := 0.0; t.Context().Err() == nil; tick++ {
			var readings []source.Message
			for range 30 + int(8*math.Sin(tick/60)+4*math.Sin(tick/17)) {
				readings = append(readings, source.Message{Data: fmt.Appendf(nil, `{"pump": "P%d", "site": %q, "bar": %.1f, "celsius": %d, "battery": %d}`,
					random.IntN(200), []string{"north", "south"}[random.IntN(2)], 9*random.Float64(), random.IntN(100), 10+random.IntN(90))})
			}
			status := map[int]string{0: "refunded", 1: "declined", 2: "declined", 3: "declined"}[int(tick)%20]
			_ = devices.SubmitBatch(t.Context(), readings) // fails only as the test ends
			_ = orders.Submit(t.Context(), fmt.Appendf(nil, `{"total": %d, "currency": "EUR", "status": %q}`, 700+random.IntN(300), status))
			time.Sleep(50 * time.Millisecond)
		}
	}()
}

// TestEveryViewFitsItsScreen also saves what it sees if TOCSIN_SCREENSHOTS names a directory.
func TestEveryViewFitsItsScreen(t *testing.T) {
	h, directory := must(admin.New(admin.Config{})), os.Getenv("TOCSIN_SCREENSHOTS")
	newPlant(t, h, "staging")
	runBusily(t, h)
	call[struct{}](t, h, "POST silences?tenant=production", `{"rule": "overheating", "when": "pump == 'P7'", "for": "2h", "comment": "Sensor swap"}`)
	url, b := listen(t, h), newTab(t)

	look := func(name string) {
		t.Helper()
		for _, screen := range []struct {
			name, scheme  string
			width, height int
		}{{"phone", "light", 360, 780}, {"dark", "dark", 1360, 900}, {"light", "light", 1360, 900}} {
			b.MustSetViewport(screen.width, screen.height, 1, false)
			if over := b.MustEval(`() => document.documentElement.scrollWidth - innerWidth`).Int(); over > 0 {
				t.Errorf("%s is %d pixels too wide on the %s screen", name, over, screen.name)
			}
			if directory != "" {
				media := proto.EmulationSetEmulatedMedia{Features: []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}}
				if err := media.Call(b); err != nil {
					t.Fatal(err)
				}
				b.MustScreenshotFullPage(filepath.Join(directory, name+"-"+screen.name+".png"))
			}
		}
		const unlabelled = `() => [...document.querySelectorAll("input:not([type=hidden]), select, textarea")].filter((e) => !e.labels.length && !e.ariaLabel).length`
		if n := b.MustEval(unlabelled).Int(); n > 0 {
			t.Errorf("%s has %d controls with no label", name, n)
		}
	}

	for tenant, content := range map[string]string{"staging": ".empty", "production": "main li"} {
		b.MustNavigate(url + "/?tenant=" + tenant)
		b.find(".node", "")
		if tenant == "production" {
			b.find(".rules header", "1–8 of 1,000")
			b.find("#problems", "crm")
			b.find(".node", "breaker open")
			b.find(".node", "lag 140 events")
			if directory != "" {
				time.Sleep(40 * time.Second) // for the charts to fill
			}
		}
		look(tenant + "-flow")
		for _, view := range []string{"History", "Dead letters", "Silences", "Explain"} {
			b.open(view)
			if view == "Explain" && tenant == "production" {
				b.fill("event", `{"pump": "P7", "site": "north", "bar": 8.5, "celsius": 97, "batery": 9}`)
				b.fill("stream", "devices")
				b.click("button", "Explain")
			}
			b.find(content, "")
			look(tenant + "-" + strings.ToLower(strings.Fields(view)[0]))
		}
	}

	b.MustNavigate(url + "/?tenant=production#letters")
	b.click("summary", "refunded")
	b.find("dt", "Letter ID")
	look("production-letter")
	b.click("li button", "Replay")
	b.find("dialog", "Replay 1 dead letter")
	look("production-replay")
}
