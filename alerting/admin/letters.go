package admin

import (
	"errors"
	"net/http"

	"github.com/tocsin/tocsin/alerting/dead"
	"github.com/tocsin/tocsin/alerting/internal/operator"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/veil"
)

// How much of a letter's event is shown in a list, and by itself.
const (
	listedEventBytes = 300
	shownEventBytes  = 1 << 20
)

type letter struct {
	operator.Summary
	Event excerpt `json:"event"`
}

func letterOf(l *store.DeadLetter, eventBytes int, hidden *veil.Veil) letter {
	data := l.Delivery.Data
	shown := letter{operator.Summarize(l), excerptOf(data[:min(len(data), eventBytes)], len(data), hidden)}
	shown.Headers, shown.Error, shown.OrderKey = shownHeaders(l.Delivery.Headers, hidden), hidden.Hide(shown.Error), hidden.HideWords(shown.OrderKey)
	return shown
}

type letters struct {
	Letters []letter `json:"letters"`
	// Next is the "before" of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// A choice is the letters that a request is about.
type choice struct {
	IDs         []string `json:"ids"`
	Rule        string   `json:"rule"`
	Destination string   `json:"destination"`
	Reason      string   `json:"reason"`
	// All must be set to choose with no condition.
	All bool `json:"all"`
}

// filter fails if an ID is unknown, so that such a request changes nothing.
func (c choice) filter(t *tenant, r *http.Request) (dead.Filter, error) {
	f := dead.Filter{Rule: c.Rule, Destination: c.Destination, Reason: store.Reason(c.Reason)}
	if err := operator.CheckReason(c.Reason); err != nil && c.Reason != "" {
		return f, failf(http.StatusBadRequest, "reason: %w", err)
	}
	if c.IDs != nil && len(c.IDs) == 0 {
		return f, failf(http.StatusBadRequest, "ids: must not be empty")
	}
	for _, text := range c.IDs {
		id, err := parseID("ids", text)
		if err != nil {
			return f, err
		}
		f.IDs = append(f.IDs, id)
	}
	if operator.PicksAll(f) && !c.All {
		return f, failf(http.StatusBadRequest, `give ids or a filter, or "all": true for every dead letter`)
	}
	return f, notFoundIf[operator.MissingLettersError](operator.CheckLetters(r.Context(), t.store(), f.IDs))
}

func getLetters(t *tenant, r *http.Request) (letters, error) {
	query := r.URL.Query()
	f, filterErr := choice{Rule: query.Get("rule"), Destination: query.Get("destination"), Reason: query.Get("reason"), All: true}.filter(t, r)
	limit, err := number(query, "limit", 25, 500)
	var before store.ID
	if err == nil && query.Get("before") != "" {
		before, err = parseID("before", query.Get("before"))
	}
	if err = errors.Join(filterErr, err); err != nil {
		return letters{}, err
	}
	page, hidden := letters{Letters: []letter{}}, t.veil()
	for l, err := range dead.Newest(r.Context(), t.store(), f, before) {
		if err != nil {
			return page, err
		}
		if n := len(page.Letters); n >= max(1, limit) {
			page.Next = page.Letters[n-1].ID
			break
		}
		page.Letters = append(page.Letters, letterOf(&l, listedEventBytes, hidden))
	}
	return page, nil
}

func getLetter(t *tenant, r *http.Request) (letter, error) {
	id, err := parseID("id", r.URL.Query().Get("id"))
	if err != nil {
		return letter{}, err
	}
	for l, err := range dead.List(r.Context(), t.store(), dead.Filter{IDs: []store.ID{id}}) {
		return letterOf(&l, shownEventBytes, t.veil()), err
	}
	return letter{}, notFoundIf[operator.MissingLettersError](operator.MissingLettersError{id.String()})
}

type replayed struct {
	Queued     int `json:"queued"`
	Superseded int `json:"superseded"`
}

func postReplay(t *tenant, r *http.Request) (replayed, error) {
	body, err := readJSON[struct {
		choice
		To    string `json:"to"`
		Force bool   `json:"force"`
	}](r, maxBody)
	if err != nil {
		return replayed{}, err
	}
	f, err := body.filter(t, r)
	if err != nil {
		return replayed{}, err
	}
	if err := operator.CheckTarget(body.To, t.targets()); err != nil {
		return replayed{}, failf(http.StatusBadRequest, "to: %w", err)
	}
	tally, err := dead.Replay(r.Context(), t.store(), f, dead.Options{To: body.To, Force: body.Force})
	if errors.Is(err, dead.ErrBusy) {
		return replayed{}, failure{http.StatusConflict, err}
	}
	return replayed(tally), partly(tally.Queued, "queued", err)
}

func postPurge(t *tenant, r *http.Request) (map[string]int, error) {
	body, err := readJSON[choice](r, maxBody)
	if err != nil {
		return nil, err
	}
	f, err := body.filter(t, r)
	if err != nil {
		return nil, err
	}
	purged, err := dead.Purge(r.Context(), t.store(), f)
	return map[string]int{"purged": purged}, partly(purged, "purged", err)
}

// partly adds to an error what had been done before it.
func partly(n int, done string, err error) error {
	if err == nil || n == 0 {
		return err
	}
	return failf(http.StatusServiceUnavailable, "stopped with %d %s: %w", n, done, err)
}
