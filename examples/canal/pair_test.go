package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/mysqltest"
)

// A relay passes the secondary's polls on, and notes what led up to each change of its mind.
type relay struct {
	primary *process

	mu               sync.Mutex
	secondary        *process
	primaryIsDown    bool
	failed, answered int // in a row
	// tookOverAfter and sleptAfter are those counts at the first poll after the change.
	tookOverAfter, sleptAfter int
}

var pollAddress = regexp.MustCompile(`polls" address=(127\.0\.0\.1:\d+)\n`)

func (r *relay) ServeHTTP(w http.ResponseWriter, poll *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tookOverAfter == 0 && r.secondary.hasLogged("taking over") {
		r.tookOverAfter = r.failed
	}
	if r.sleptAfter == 0 && r.secondary.hasLogged("standing by") {
		r.sleptAfter = r.answered
	}
	if answer := r.forward(poll); answer != nil {
		r.failed, r.answered = 0, r.answered+1
		_, _ = w.Write(answer)
	} else {
		r.failed, r.answered = r.failed+1, 0
		w.WriteHeader(http.StatusBadGateway)
	}
}

func (r *relay) forward(poll *http.Request) []byte {
	address := pollAddress.FindStringSubmatch(r.primary.log())
	if address == nil || r.primaryIsDown {
		return nil
	}
	request, _ := http.NewRequestWithContext(poll.Context(), poll.Method, "http://"+address[1], poll.Body)
	request.Header = poll.Header.Clone()
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	answer, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		return nil
	}
	return answer
}

// between runs do between two polls.
func (r *relay) between(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func TestTheSecondaryStandsIn(t *testing.T) {
	t.Parallel()
	mysqltest.Each(t, func(t *testing.T, db *mysqltest.Server) {
		s := newSite(t, db, 500)
		// At full size the settings are the defaults.
		pair := bySize([]string{"REDUNDANCY_POLL_PERIOD=500ms", "REDUNDANCY_FAILOVER_THRESHOLD=3", "REDUNDANCY_FALLBACK_THRESHOLD=2"}, nil)
		failover, fallback := bySize(3, 4), bySize(2, 1)
		pair = s.environ(append(pair, "REDUNDANCY_TOKEN=shared-by-both")...)

		primary := launch(t, append([]string{"REDUNDANCY_ENABLED=true", "REDUNDANCY_LISTEN=127.0.0.1:0"}, pair...), "canal")
		eventually(t, "the primary listens", func() bool { return pollAddress.MatchString(primary.log()) })
		r := &relay{primary: primary}
		server := httptest.NewServer(r)
		defer server.Close()
		r.between(func() {
			r.secondary = launch(t, append([]string{"REDUNDANCY_PRIMARY_URL=" + server.URL}, pair...), "canal")
		})
		s.awaitCanal()

		underLoad := func(what string, done func() bool) string {
			began := time.Now()
			eventually(t, what, func() (is bool) {
				s.write(bySize(5, 20))
				r.between(func() { is = done() })
				return is
			})
			return fmt.Sprint(time.Since(began).Round(time.Millisecond))
		}
		r.between(func() { r.answered = 0 })
		underLoad("the secondary knows the position", func() bool { return r.answered >= 2 })
		if r.secondary.hasLogged("taking over") {
			t.Fatal("the secondary works beside the primary")
		}

		s.write(1000)
		r.between(func() { r.primaryIsDown = true })
		primary.kill()
		takeover := underLoad("the secondary takes over", func() bool { return r.secondary.hasLogged("taking over") })
		published := s.broker.Count(topic)
		underLoad("the secondary publishes", func() bool { return r.tookOverAfter > 0 && s.broker.Count(topic) > published })

		primary.start()
		r.between(func() { r.primaryIsDown = false })
		back := underLoad("the primary is back at work", func() bool { return r.sleptAfter > 0 && primary.hasLogged("the secondary sleeps") })
		s.write(1000)
		s.wantEveryChange(r.secondary, primary)

		r.between(func() {
			t.Logf("took over after %d failed polls and %s; fell back after %d answered and %s", r.tookOverAfter, takeover, r.sleptAfter, back)
			if r.tookOverAfter != failover || r.sleptAfter != fallback {
				t.Errorf("the thresholds are %d and %d", failover, fallback)
			}
		})
	})
}
