package admin

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/tocsin/tocsin/alerting/internal/operator"
	"github.com/tocsin/tocsin/alerting/internal/shown"
	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/document"
)

type listedSilence struct {
	ID string `json:"id,omitempty"`
	silence.Silence
	// Pending says that it has not begun.
	Pending bool `json:"pending,omitempty"`
	// Configured says that it is part of the configuration, and so has no ID to end it by.
	Configured bool `json:"configured,omitempty"`
}

func storedAs(id store.ID, s silence.Silence) listedSilence {
	s.From = cmp.Or(s.From, id.Time())
	return listedSilence{ID: id.String(), Silence: s, Pending: s.From.After(time.Now())}
}

func getSilences(t *tenant, r *http.Request) (map[string][]listedSilence, error) {
	current, err := operator.CurrentSilences(r.Context(), t.store())
	listed, now := []listedSilence{}, time.Now()
	hidden := t.veil()
	for _, s := range t.engine.Config().Silences {
		if now.Before(s.Until) {
			written := silence.Silence{Rule: s.Rule, When: shown.Condition(hidden, s.When), From: s.From, Until: s.Until}
			listed = append(listed, listedSilence{Silence: written, Pending: s.From.After(now), Configured: true})
		}
	}
	for _, s := range current {
		listed = append(listed, storedAs(s.ID, s))
	}
	return map[string][]listedSilence{"silences": listed}, err
}

type silenceOrder struct {
	silence.Silence
	// For is a duration as files have them, in place of Until.
	For string `json:"for"`
	// All must be set to silence with no rule or condition.
	All bool `json:"all"`
}

func (o silenceOrder) silence(t *tenant) (silence.Silence, error) {
	s, now := o.Silence, time.Now()
	if (o.For == "") == s.Until.IsZero() {
		return s, errors.New(`a silence needs either "for" or "until"`)
	}
	if o.For != "" {
		var span time.Duration
		if err := document.Decode(&document.Node{Kind: document.String, Text: o.For}, &span); err != nil || span <= 0 {
			return s, errors.New("for: must be a positive duration with a unit, such as 90m or 7d")
		}
		s.Until = cmp.Or(s.From, now).Add(span)
	}
	if s.Rule == "" && strings.TrimSpace(s.When) == "" && !o.All {
		return s, errors.New(`a silence needs a rule or a condition, or "all": true to silence everything`)
	}
	return s, errors.Join(s.CheckTimes(now), operator.CheckScope(s, t.ruleNames(), t.engine.Config().Functions))
}

func postSilence(t *tenant, r *http.Request) (listedSilence, error) {
	order, err := readJSON[silenceOrder](r, maxBody)
	if err != nil {
		return listedSilence{}, err
	}
	s, err := order.silence(t)
	if err != nil {
		return listedSilence{}, failure{http.StatusBadRequest, err}
	}
	id, err := silence.Add(r.Context(), t.store(), s, t.engine.Config().Functions)
	if errors.Is(err, silence.ErrFull) {
		err = failure{http.StatusConflict, err}
	}
	return storedAs(id, s), err
}

func deleteSilence(t *tenant, r *http.Request) (map[string]string, error) {
	id, err := parseID("id", r.URL.Query().Get("id"))
	if err == nil {
		err = notFoundIf[operator.MissingSilenceError](operator.CheckSilences(r.Context(), t.store(), id))
	}
	if err == nil {
		err = silence.End(r.Context(), t.store(), id)
	}
	return map[string]string{"ended": id.String()}, err
}
