package prometheus

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"pgregory.net/rapid"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/source"
)

const matched = "tocsin_rule_events_matched_total"

func withRules(matches ...any) *fake {
	e := &fake{}
	for pair := range slices.Chunk(matches, 2) {
		e.status.Rules = append(e.status.Rules, alerting.RuleStatus{Name: pair[0].(string), Matched: int64(pair[1].(int))})
	}
	return e
}

func wantNo(t *testing.T, c *Collector, series string) {
	t.Helper()
	if value, ok := scrape(t, c)[series]; ok {
		t.Errorf("%s is %v, want no such series", series, value)
	}
}

func oneOfEach() *fake {
	return &fake{
		status: alerting.Status{
			Reloads: 3, Reloaded: time.Unix(1700000000, 0),
			Sources:      []alerting.SourceStatus{{Name: "in", State: alerting.StandingBy, LastRead: time.Unix(1600000000, 0)}},
			Rules:        []alerting.RuleStatus{{Name: "hot"}},
			Destinations: []alerting.DestinationStatus{{Sink: "crm", Host: "*", Oldest: time.Now().Add(-time.Minute)}},
		},
		problems: []alerting.Problem{{Part: "source", Unready: true}, {Part: "destination"}, {Part: "destination"}},
		lag: func(context.Context) map[string]source.Lag {
			return map[string]source.Lag{"in": {Events: 9, Age: 4 * time.Second}}
		},
	}
}

func TestEveryCountOfAPartHasItsOwnSeries(t *testing.T) {
	e, fields := oneOfEach(), map[float64]string{}
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		for field, value := range v.Fields() {
			if field.Anonymous {
				fill(value)
			} else if value.CanInt() {
				value.SetInt(int64(100 + len(fields)))
				fields[float64(value.Int())] = v.Type().Name() + "." + field.Name
			}
		}
	}
	for _, part := range []any{&e.status.Sources[0], &e.status.Rules[0], &e.status.Destinations[0]} {
		fill(reflect.ValueOf(part).Elem())
	}
	c := NewCollector(Limits{})
	defer c.watch("", e)()
	for _, value := range scrape(t, c) {
		delete(fields, value)
	}
	if len(fields) > 0 {
		t.Errorf("no series shows %v", fields)
	}
}

func TestGaugesShowHowThingsAre(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, e := NewCollector(Limits{}), oneOfEach()
		release := c.watch("acme", e)
		gauges := map[string]float64{
			"tocsin_last_reload_timestamp_seconds tenant=acme":                      1700000000,
			"tocsin_engines_unready tenant=acme":                                    1,
			"tocsin_problems part=destination tenant=acme":                          2,
			"tocsin_problems part=store tenant=acme":                                0,
			"tocsin_source_state source=in state=standing_by tenant=acme":           1,
			"tocsin_source_state source=in state=reading tenant=acme":               0,
			"tocsin_source_last_read_timestamp_seconds source=in tenant=acme":       1600000000,
			"tocsin_source_lag_events source=in tenant=acme":                        9,
			"tocsin_source_lag_seconds source=in tenant=acme":                       4,
			"tocsin_destination_oldest_waiting_seconds host=* sink=crm tenant=acme": 60,
		}
		for series, value := range gauges {
			want(t, c, series, value)
		}
		release()
		for series := range gauges {
			wantNo(t, c, series)
		}
		want(t, c, "tocsin_reloads_total tenant=acme", 3)
	})
}

func TestLagThatIsNotKnownHasNoSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, e := NewCollector(Limits{}), oneOfEach()
		defer c.watch("", e)()
		e.lag = func(context.Context) map[string]source.Lag {
			return map[string]source.Lag{"in": {Events: -1, Age: time.Second}}
		}
		wantNo(t, c, "tocsin_source_lag_events source=in")
		want(t, c, "tocsin_source_lag_seconds source=in", 1)

		e.lag = func(ctx context.Context) map[string]source.Lag {
			<-ctx.Done()
			return nil
		}
		start := time.Now()
		if wantNo(t, c, "tocsin_source_lag_seconds source=in"); time.Since(start) != lagPatience {
			t.Errorf("the scrape took %v, want %v", time.Since(start), lagPatience)
		}
	})
}

func TestOnlyEventCanalsNameFailsTheLinter(t *testing.T) {
	c := NewCollector(Limits{})
	defer c.watch("acme", oneOfEach())()
	problems, err := testutil.CollectAndLint(c)
	if err != nil || len(problems) != 1 || problems[0].Metric != processed {
		t.Errorf("got %v and %v, want only the suffix of %s", problems, err, processed)
	}
}

func TestPartsPastALimitAreSummed(t *testing.T) {
	c := NewCollector(Limits{Tenants: 2, Rules: 2})
	defer c.watch("a", withRules("one", 1, "two", 2, "three", 4, "four", 8))()
	defer c.watch("b", withRules("one", 16))()
	defer c.watch("c", withRules("one", 32))()
	defer c.watch("d", withRules("two", 64))()
	got := map[string]float64{}
	for series, value := range scrape(t, c) {
		if labels, ok := strings.CutPrefix(series, matched+" "); ok {
			got[labels] = value
		}
	}
	if want := map[string]float64{
		"rule=one tenant=a": 1, "rule=two tenant=a": 2, "rule=(other) tenant=a": 12,
		"rule=(other) tenant=b": 16, "rule=(other) tenant=(other)": 96,
	}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnyNameCanBeALabel(t *testing.T) {
	c := NewCollector(Limits{Rules: 2})
	defer c.watch("\xff", withRules(other, 1, "a\xfe", 2, "a\xff", 4, "", 8, "late", 16))()
	want(t, c, matched+" rule=(other) tenant=\uFFFD", 17)
	want(t, c, matched+" rule=a\uFFFD tenant=\uFFFD", 6)
	want(t, c, matched+" tenant=\uFFFD", 8)
}

func TestARuleThatIsGoneGivesUpItsPlaceAfterAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, e := NewCollector(Limits{Rules: 1}), withRules("old", 5)
		defer c.watch("", e)()
		want(t, c, matched+" rule=old", 5)
		e.status = withRules("new", 2).status
		time.Sleep(retention)
		want(t, c, matched+" rule=old", 5)
		want(t, c, matched+" rule=(other)", 2)
		time.Sleep(time.Second)
		wantNo(t, c, matched+" rule=old")
		e.status.Rules[0].Matched += 7
		want(t, c, matched+" rule=new", 7)
		want(t, c, matched+" rule=(other)", 2)
	})
}

func TestCountersNeverFallAndMissNothing(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		c := NewCollector(Limits{Tenants: 2, Rules: 3})
		engines, releases := map[string]*fake{}, map[string]func(){}
		var total float64
		last := map[string]float64{}
		for range rapid.IntRange(1, 15).Draw(rt, "steps") {
			tenant := rapid.SampledFrom([]string{"", "a", "b"}).Draw(rt, "tenant")
			if engines[tenant] == nil || rapid.Bool().Draw(rt, "replace") {
				if release := releases[tenant]; release != nil {
					release()
				}
				engines[tenant] = &fake{}
				releases[tenant] = c.watch(tenant, engines[tenant])
			}
			var rules []alerting.RuleStatus
			for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"p", "q", "r", "s"}), rapid.ID).Draw(rt, "reload") {
				rule := alerting.RuleStatus{Name: name, Matched: rapid.Int64Range(0, 5).Draw(rt, "matches")}
				total += float64(rule.Matched)
				for _, kept := range engines[tenant].status.Rules {
					if kept.Name == name {
						rule.Matched += kept.Matched
					}
				}
				rules = append(rules, rule)
			}
			engines[tenant].status.Rules = rules

			now, sum := scrape(t, c), 0.0
			for series, before := range last {
				if after, ok := now[series]; !ok || after < before {
					rt.Fatalf("%s went from %v to %v (present: %v)", series, before, after, ok)
				}
			}
			for series, value := range now {
				if strings.HasPrefix(series, matched) {
					sum, last[series] = sum+value, value
				}
			}
			if sum != total || len(last) > 3+3 {
				rt.Fatalf("%v sum to %v, want %v in at most 6 series", last, sum, total)
			}
		}
		for _, release := range releases {
			release()
		}
	})
}

func TestARuleThatCameBackBetweenScrapesCountsAnew(t *testing.T) {
	c, e := NewCollector(Limits{}), withRules("hot", 5)
	defer c.watch("", e)()
	want(t, c, matched+" rule=hot", 5)
	e.status.Rules[0].Matched = 2
	want(t, c, matched+" rule=hot", 7)
}
