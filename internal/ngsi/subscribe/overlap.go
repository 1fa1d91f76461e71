package subscribe

import (
	"maps"
	"strings"
	"time"
)

// settling is how far apart two subscriptions' reports of one change may arrive.
const settling = 5 * time.Second

// An overlap is the time around a subscribe request, when an old subscription and
// a new one may both report a change. Whichever does so first is believed.
type overlap struct {
	asking  bool
	until   time.Time
	reports map[uint64]*tally // by digest
}

// A tally counts how often each subscription has reported the same events. A
// reading may really repeat, so the highest count is the number of changes.
type tally struct {
	last time.Time
	most int
	by   map[string]int
}

func (t *tally) stale() bool { return time.Since(t.last) > settling }

func (o *overlap) begin() {
	o.asking = true
	o.prune()
}

func (o *overlap) windDown() { o.asking, o.until = false, time.Now().Add(settling) }

func (o *overlap) active() bool { return o.asking || time.Now().Before(o.until) }

func (o *overlap) prune() {
	maps.DeleteFunc(o.reports, func(_ uint64, t *tally) bool { return t.stale() })
	if len(o.reports) == 0 {
		o.reports = nil
	}
}

// repeats counts a report, and says whether another subscription has made it already.
func (o *overlap) repeats(id string, digest uint64) bool {
	if o.reports == nil {
		o.reports = map[uint64]*tally{}
	}
	t := o.reports[digest]
	if t == nil || t.stale() {
		t = &tally{by: map[string]int{}}
		o.reports[digest] = t
	}
	count := t.by[id] + 1
	t.by[strings.Clone(id)] = count
	repeated := count <= t.most
	t.last, t.most = time.Now(), max(t.most, count)
	return repeated
}
