package alerting

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tocsin/tocsin/source"
)

// A Problem is something wrong with a part of an engine.
type Problem struct {
	// Part is "engine", "store", "source" or "destination", and Name says which.
	Part, Name string
	Cause      string
	// Unready says that the engine cannot take events for it. A destination that is
	// down never does that, as its deliveries wait in the Store.
	Unready bool
}

// Problems says what is wrong now. It does no I/O.
func (e *Engine) Problems() (problems []Problem) {
	if !e.started.Load() {
		return []Problem{{Part: "engine", Cause: "it has not been started", Unready: true}}
	} else if e.stopping.Load() {
		return []Problem{{Part: "engine", Cause: "it is stopping or has stopped", Unready: true}}
	}
	if e.refused.Load() {
		problems = append(problems, Problem{Part: "engine", Name: "reload", Cause: "the files could not be put to work, and an earlier job goes on; the log says why"})
	}
	if cause := e.storeProblem(); cause != "" {
		problems = append(problems, Problem{Part: "store", Cause: cause})
	}
	p := e.plan()
	for _, s := range e.sourceStatus(p) {
		problem := Problem{Part: "source", Name: s.Name, Cause: s.Error, Unready: true}
		switch s.State {
		case Reading, Ended:
			continue
		case StandingBy:
			// Senders should go to the replica that reads. For any other source, standing by is the job.
			if _, listens := p.cfg.Sources[s.Name].(source.Listener); !listens || !p.feeds[s.Name].traits.Interactive {
				continue
			}
			problem.Cause = "it is standing by while another replica reads it"
		case Opening, Stopped:
			problem.Cause = "it has not been opened yet"
		case Failing:
		}
		problems = append(problems, problem)
	}
	destinations, _ := e.destinationStatus(p, nil)
	for _, d := range destinations {
		name := strings.TrimSpace(d.Sink + " " + d.Host)
		if d.Paused > 0 {
			problems = append(problems, Problem{Part: "destination", Name: name, Cause: fmt.Sprintf("it is paused with %d waiting: %s", d.Waiting, d.Error)})
		}
		if d.Full {
			problems = append(problems, Problem{Part: "destination", Name: name, Cause: "the store has no room for its deliveries, whose events stay unacknowledged"})
		}
	}
	return problems
}

// ReportReload is a config.Reloader's Report. After an error, and until it is given nil,
// [Engine.Problems] says that the engine does not run its latest files. It leaves out the
// error, which may quote them, since health is served to anyone. Readiness is not affected.
func (e *Engine) ReportReload(problem error) { e.refused.Store(problem != nil) }

func (e *Engine) storeProblem() string {
	for _, s := range e.running() {
		if err := s.journal.Err(); err != nil {
			return err.Error()
		}
	}
	return cmp.Or(e.storeFault.current(), e.keysFault.current())
}
