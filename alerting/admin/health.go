package admin

import (
	"net/http"
	"slices"

	"github.com/tocsin/tocsin/alerting"
)

// health is what every view shows at its top.
type health struct {
	Problems     []problem `json:"problems"`
	MoreProblems int       `json:"more_problems,omitempty"`
	DeadLetters  int64     `json:"dead_letters"`
}

type problem struct {
	Part    string `json:"part"`
	Name    string `json:"name,omitempty"`
	Cause   string `json:"cause"`
	Unready bool   `json:"unready,omitempty"`
}

func getHealth(t *tenant, _ *http.Request) (health, error) {
	const most = 5
	all := t.engine.Problems()
	slices.SortStableFunc(all, ahead(func(p alerting.Problem) bool { return p.Unready }))
	h := health{Problems: []problem{}, MoreProblems: max(0, len(all)-most), DeadLetters: t.engine.Stats().Store.DeadLetters}
	hidden := t.veil()
	for _, p := range all[:min(most, len(all))] {
		p.Cause = hidden.Hide(p.Cause)
		h.Problems = append(h.Problems, problem(p))
	}
	return h, nil
}

// ahead is an order that puts what is wanted first.
func ahead[T any](wanted func(T) bool) func(a, b T) int {
	return func(a, b T) int {
		switch first := wanted(a); {
		case first == wanted(b):
			return 0
		case first:
			return -1
		default:
			return 1
		}
	}
}
