package prometheus

import (
	"context"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	client "github.com/prometheus/client_golang/prometheus"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/source"
)

const (
	processed = "total_events_processed"
	mean      = "processing_time_per_event"
)

// A fake is an engine that only reports.
type fake struct {
	mu     sync.Mutex
	counts alerting.Stats

	status   alerting.Status
	problems []alerting.Problem
	lag      func(context.Context) map[string]source.Lag
}

func (e *fake) Status() alerting.Status      { return e.status }
func (e *fake) Problems() []alerting.Problem { return e.problems }

func (e *fake) Lag(ctx context.Context) map[string]source.Lag {
	if e.lag == nil {
		return nil
	}
	return e.lag(ctx)
}

func (e *fake) Stats() alerting.Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.counts
}

func (e *fake) settle(n int, each time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.counts.Settled += int64(n)
	e.counts.SettleTime += time.Duration(n) * each
}

// scrape names a series as in "metric a=1 b=2", and gives a histogram's count.
func scrape(t *testing.T, c *Collector) map[string]float64 {
	t.Helper()
	registry := client.NewPedanticRegistry()
	registry.MustRegister(c)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, f := range families {
		name := f.GetName()
		if isCounter := f.GetMetric()[0].GetCounter() != nil; isCounter != (name == processed || strings.HasSuffix(name, "_total")) {
			t.Errorf("%s is a %v", name, f.GetType())
		}
		for _, m := range f.GetMetric() {
			series := name
			for _, label := range m.GetLabel() {
				if label.GetValue() != "" {
					series += " " + label.GetName() + "=" + label.GetValue()
				}
			}
			values[series] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return values
}

func want(t *testing.T, c *Collector, name string, value float64) {
	t.Helper()
	if got, ok := scrape(t, c)[name]; !ok || !(math.Abs(got-value) < 1e-9) {
		t.Errorf("%s is %v (present: %v), want %v", name, got, ok, value)
	}
}

func TestEveryFieldOfStatsHasItsOwnMetric(t *testing.T) {
	e := &fake{}
	fields := map[float64]string{}
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		for field, value := range v.Fields() {
			if value.Kind() == reflect.Struct {
				fill(value)
				continue
			}
			n := int64(100 + len(fields))
			fields[float64(n)] = field.Name
			if value.SetInt(n); field.Type == reflect.TypeFor[time.Duration]() {
				value.SetInt(n * int64(time.Second))
			}
		}
	}
	fill(reflect.ValueOf(&e.counts).Elem())
	c := NewCollector(Limits{})
	defer c.watch("", e)()
	want(t, c, processed, float64(e.counts.Settled))
	for name, value := range scrape(t, c) {
		if name != processed && name != mean && !strings.HasPrefix(name, "tocsin_") {
			t.Errorf("%s lacks the prefix", name)
		}
		delete(fields, value)
	}
	if len(fields) > 0 {
		t.Errorf("no metric shows %v", fields)
	}
}

func TestTheMeanIsOfTheLastMinuteHoweverOftenItIsScraped(t *testing.T) {
	for _, scrapesASecond := range []int{0, 3} {
		synctest.Test(t, func(t *testing.T) {
			e := &fake{}
			c := NewCollector(Limits{})
			defer c.watch("", e)()
			work := func(seconds, events int, each time.Duration) {
				for range seconds {
					e.settle(events, each)
					for range scrapesASecond {
						scrape(t, c)
					}
					time.Sleep(time.Second)
					synctest.Wait()
				}
			}
			want(t, c, mean, 0)
			work(90, 10, time.Second)
			want(t, c, mean, 1)
			work(30, 30, 200*time.Millisecond)
			want(t, c, mean, (300*1+900*0.2)/1200)
			work(30, 30, 200*time.Millisecond)
			want(t, c, mean, 0.2)
			work(60, 0, 0)
			want(t, c, mean, 0)
			want(t, c, processed, 2700)
		})
	}
}

func TestCountersOutliveTheirEngines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := NewCollector(Limits{})
		first, second := &fake{counts: alerting.Stats{Store: alerting.Usage{Waiting: 7}}}, &fake{}
		release := c.watch("", first)
		want(t, c, "tocsin_store_waiting", 7)
		first.settle(3, time.Second)
		release()
		release()
		want(t, c, "tocsin_store_waiting", 0)
		want(t, c, mean, 1)

		time.Sleep(time.Hour)
		want(t, c, mean, 0)
		defer c.watch("", second)()
		second.settle(2, 4*time.Second)
		want(t, c, processed, 5)
		want(t, c, mean, 4)
	})
}

func TestTheSumOfTimesMayWrapAround(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &fake{counts: alerting.Stats{Settled: 1, SettleTime: math.MaxInt64 - time.Second}}
		c := NewCollector(Limits{})
		defer c.watch("", e)()
		time.Sleep(2 * time.Minute)
		before := scrape(t, c)["tocsin_processing_seconds_total"]
		e.settle(4, 2*time.Second)
		want(t, c, mean, 2)
		want(t, c, "tocsin_processing_seconds_total", before+8)
	})
}
