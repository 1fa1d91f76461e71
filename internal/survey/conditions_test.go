package survey_test

// go test -run '^$' -bench 'Condition|Rules|Reworded|ManyFields' -benchtime 200ms ./internal/survey

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
)

// A wording is a condition in which # stands for the rule's number.
type wording struct{ name, text string }

func (w wording) compile(count int) []condition.Matcher {
	rules := make([]condition.Matcher, count)
	for i := range rules {
		rules[i] = condition.MustCompile(strings.ReplaceAll(w.text, "#", strconv.Itoa(i)))
	}
	return rules
}

// In each of these, deviceEvent(i) matches rule i and no other.
var indexableWordings = []wording{
	{"equal", `model == 'M#'`},
	{"number", `id == #`},
	{"and", `model == 'M#' AND severity >= 4`},
	{"and_own", `model == 'M#' AND id == # AND kind != 'k#'`},
	{"or", `model == 'M#' OR host == 'spare-#'`},
	{"in", `model in ['M#', 'N#']`},
	{"in_long", `model in ['M#', 'N#', 'O#', 'P#', 'Q#', 'R#', 'S#', 'T#', 'U#', 'V#', 'W#', 'X#']`},
	{"element", `'t#' in tags`},
	{"range", `id >= # AND id < # + 1`},
	{"text_range", `host >= 'dev-#.' AND host < 'dev-#/'`},
	{"threshold", `model == 'M#' AND id >= #`},
	{"prefix", `starts_with(host, 'dev-#.')`},
	{"suffix", `ends_with(url, '/#')`},
	{"contains", `contains(note, 'unit # ')`},
	{"regexp_prefix", `host =~ '^(dev|prod)-#\.'`},
	{"regexp_anchored", `host =~ '^dev-#\.[a-z]+$'`},
	{"regexp_floating", `note =~ 'unit # (lost|dropped) \w+'`},
	{"regexp_any_case", `host =~ '(?i)^DEV-#\.'`},
	{"negation", `NOT (model != 'M#' OR severity < 4)`},
	{"lower", `lower(model) == 'm#'`},
	{"own_field", `flags.f# == 1`},
}

func deviceEvent(i, severity int) []byte {
	return fmt.Appendf(nil, `{"kind":"alarm","severity":%d,"id":%d,"model":"M%[2]d","host":"dev-%[2]d.lan","url":"/units/%[2]d",`+
		`"tags":["edge","t%[2]d"],"flags":{"f%[2]d":1},"at":"2027-03-01T22:00:00Z","site":{"region":"north","rack":12},`+
		`"note":"unit %[2]d lost signal on the uplink, and the standby has not taken over"}`, severity, i)
}

// A fleet sends events to its rules at random, and checks that each finds its own.
type fleet struct {
	index  *condition.Index
	events [][]byte
	wanted []int // -1 for none
	next   int
	event  event.Event
	hits   []condition.Hit
}

func newFleet(rules []condition.Matcher, severities ...int) *fleet {
	f, r := &fleet{index: condition.NewIndex(rules)}, rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		rule, severity := r.IntN(len(rules)), severities[r.IntN(len(severities))]
		if f.events = append(f.events, deviceEvent(rule, severity)); severity < 4 {
			rule = -1
		}
		f.wanted = append(f.wanted, rule)
	}
	runtime.GC()
	return f
}

// send goes from bytes to hits, and returns the nanoseconds for each event.
func (f *fleet) send(b *testing.B) float64 {
	const batch = 500 // short enough that most are not interrupted
	start := time.Now()
	for range batch {
		data, want := f.events[f.next], f.wanted[f.next]
		f.next = (f.next + 1) % len(f.events)
		err := f.event.Reset(data)
		f.hits = f.index.Match(f.hits[:0], &f.event)
		if err != nil || len(f.hits) != min(1, want+1) || want >= 0 && f.hits[0].Rule != want {
			b.Fatalf("%s gives %v and %v", data, f.hits, err)
		}
	}
	return float64(time.Since(start)) / batch
}

// takeTurns has the fleets take turns, so that a busy machine slows them alike, and returns the median of each.
func takeTurns(b *testing.B, fleets ...*fleet) (medians []float64) {
	costs := make([][]float64, len(fleets))
	for b.Loop() {
		for i, f := range fleets {
			for range 20 {
				costs[i] = append(costs[i], f.send(b))
			}
		}
	}
	for _, c := range costs {
		slices.Sort(c)
		medians = append(medians, c[len(c)/2])
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

func ruleCounts() []int {
	if os.Getenv("TOCSIN_LARGE") != "" {
		return []int{1, 1000, 100_000}
	}
	return []int{1, 1000}
}

// BenchmarkRules reports the cost of an event among each number of rules, and its growth in the last step.
func BenchmarkRules(b *testing.B) {
	for _, w := range indexableWordings {
		b.Run(w.name, func(b *testing.B) {
			var fleets []*fleet
			for _, count := range ruleCounts() {
				fleets = append(fleets, newFleet(w.compile(count), 5))
			}
			costs := takeTurns(b, fleets...)
			for i, count := range ruleCounts() {
				b.ReportMetric(costs[i], fmt.Sprintf("ns/event-of-%d", count))
			}
			b.ReportMetric(costs[len(costs)-1]/costs[len(costs)-2], "growth")
		})
	}
}

// BenchmarkReworded has 1,000 rules that mean the same in each wording. Two events in five match.
func BenchmarkReworded(b *testing.B) {
	fleetOf := func(w wording) *fleet { return newFleet(w.compile(1000), 1, 2, 3, 4, 5) }
	plain := fleetOf(wording{text: `model == 'M#' AND severity >= 4`})
	for _, w := range []wording{
		{"operands", `'M#' == model AND 4 <= severity`},
		{"order", `severity >= 4 AND model == 'M#'`},
		{"model_in", `model in ['M#'] AND severity >= 4`},
		{"not_less", `model == 'M#' AND NOT (severity < 4)`},
		{"greater", `model == 'M#' AND severity > 3`},
		{"severity_in", `model == 'M#' AND severity in [4, 5]`},
		{"or", `model == 'M#' AND (severity == 4 OR severity == 5)`},
		{"distributed", `(model == 'M#' AND severity == 4) OR (model == 'M#' AND severity == 5)`},
		{"de_morgan", `NOT (model != 'M#' OR severity < 4)`},
		{"de_morgan_twice", `NOT (NOT (model == 'M#') OR (severity != 4 AND severity != 5))`},
	} {
		b.Run(w.name, func(b *testing.B) {
			costs := takeTurns(b, plain, fleetOf(w))
			b.ReportMetric(costs[1], "ns/event")
			b.ReportMetric(costs[1]/costs[0], "of-plain")
		})
	}
}

// BenchmarkLoadRules compiles and indexes, and reports for each rule the time and the memory that stays.
func BenchmarkLoadRules(b *testing.B) {
	counts := ruleCounts()
	count := counts[len(counts)-1]
	for _, w := range indexableWordings {
		b.Run(w.name, func(b *testing.B) {
			var index *condition.Index
			before := heapInUse()
			for b.Loop() {
				index = condition.NewIndex(w.compile(count))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/rule")
			b.ReportMetric((heapInUse()-before)/float64(count), "kept-B/rule")
			runtime.KeepAlive(index)
		})
	}
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func matching(rules []condition.Matcher) func(*event.Event) error {
	index := condition.NewIndex(rules)
	var hits []condition.Hit
	return func(e *event.Event) error {
		hits = index.Match(hits[:0], e)
		return nil
	}
}

// BenchmarkManyFields has 1,000 rules that each read another part of a large event.
func BenchmarkManyFields(b *testing.B) {
	for _, c := range []struct {
		wording
		shape eventShape
	}{
		{wording{"member", `payload.f# == 7`}, wideEvents},
		{wording{"absent", `payload.g# == 7`}, wideEvents},
		{wording{"pair", `payload.f# < payload.g#`}, wideEvents},
		{wording{"element", `payload[#].state == 'port'`}, listEvents},
		{wording{"piece", `contains(payload, 'port # ')`}, proseEvents},
		{wording{"pattern", `payload =~ '(?i)port # \w+'`}, proseEvents},
	} {
		b.Run(c.name, func(b *testing.B) { eachEvent(b, []eventShape{c.shape}, matching(c.compile(1000))) })
	}
}

// BenchmarkConditionsOfKeywords has 1,000 rules that each look for a word of its own letters and length.
func BenchmarkConditionsOfKeywords(b *testing.B) {
	rules, r := make([]condition.Matcher, 1000), rand.New(rand.NewPCG(1, 2))
	for i := range rules {
		word := make([]rune, 4+r.IntN(16))
		for j := range word {
			word[j] = 'a' + r.Int32N(26)
		}
		rules[i] = condition.MustCompile(fmt.Sprintf("contains(payload, %q)", string(word)))
	}
	eachEvent(b, []eventShape{proseEvents}, matching(rules))
}

// BenchmarkCondition has one rule that must read all of a large value.
func BenchmarkCondition(b *testing.B) {
	for _, c := range []struct {
		wording
		shape eventShape
	}{
		{wording{"field", `payload.f1 == 7`}, wideEvents},
		{wording{"key", `'g' in payload`}, wideEvents},
		{wording{"path", `payload` + strings.Repeat(".next", 100) + `.x == 7`}, deepEvents},
		{wording{"element", `7 in payload`}, listEvents},
		{wording{"pluck", `'lost' in pluck(payload, 'state')`}, listEvents},
		{wording{"contains", `contains(payload, 'fire')`}, proseEvents},
		{wording{"unescape", `contains(payload, 'fire')`}, escapedEvents},
		{wording{"lower", `contains(lower(payload), 'fire')`}, proseEvents},
		{wording{"upper", `contains(upper(payload), 'FIRE')`}, proseEvents},
		{wording{"len", `len(payload) < 3`}, proseEvents},
		{wording{"regexp", `payload =~ 'fire \d+'`}, proseEvents},
		{wording{"regexp_choice", `payload =~ 'fire|smoke|flood'`}, proseEvents},
		{wording{"regexp_any_case", `payload =~ '(?i)fire'`}, proseEvents},
		{wording{"regexp_inner", `payload =~ '\w+ on fire'`}, proseEvents},
	} {
		b.Run(c.name, func(b *testing.B) { eachEvent(b, []eventShape{c.shape}, matching(c.compile(1))) })
	}
}
