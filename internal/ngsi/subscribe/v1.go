package subscribe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
)

const codeUnknownSubscription = 470

type requestV1 struct {
	SubscriptionID string        `json:"subscriptionId,omitempty"`
	Entities       []entityV1    `json:"entities,omitempty"`
	Attributes     []string      `json:"attributes,omitempty"`
	Reference      string        `json:"reference,omitempty"`
	Duration       string        `json:"duration,omitempty"`
	Conditions     []conditionV1 `json:"notifyConditions,omitempty"`
}

type entityV1 struct {
	ID        string `json:"id"`
	Type      string `json:"type"`
	IsPattern bool   `json:"isPattern,string"`
}

type conditionV1 struct {
	Type   string   `json:"type"`
	Values []string `json:"condValues,omitempty"`
}

// A replyV1 has every place where an operation may report its outcome.
type replyV1 struct {
	Granted struct {
		ID       string `json:"subscriptionId"`
		Duration string `json:"duration"`
	} `json:"subscribeResponse"`
	Refusal struct {
		Status statusV1 `json:"errorCode"`
	} `json:"subscribeError"`
	Status     statusV1 `json:"statusCode"`
	Error      statusV1 `json:"errorCode"`
	OrionError statusV1 `json:"orionError"`
}

type statusV1 struct {
	Code    json.Number `json:"code"` // quoted or not
	Reason  string      `json:"reasonPhrase"`
	Details string      `json:"details"`
}

func (c client) subscribeV1(ctx context.Context, w *Want, reference string) (string, time.Duration, error) {
	id, pattern := w.selection()
	r, err := c.callV1(ctx, w.Provider, "subscribeContext", requestV1{
		Entities: []entityV1{{id, w.Entity.Type, pattern}}, Attributes: w.attributes(),
		Reference: reference, Duration: formatDuration(c.duration),
		Conditions: []conditionV1{{"ONCHANGE", w.attributes()}},
	})
	return r.Granted.ID, cmp.Or(parseDuration(r.Granted.Duration), c.duration), err
}

func (c client) renewV1(ctx context.Context, p ngsi.Endpoint, id string) (time.Duration, error) {
	r, err := c.callV1(ctx, p, "updateContextSubscription", requestV1{SubscriptionID: id, Duration: formatDuration(c.duration)})
	if err == nil && r.Granted.ID != id {
		err = answered(p, errRefused, http.StatusOK, "the reply does not name the subscription")
	}
	return cmp.Or(parseDuration(r.Granted.Duration), c.duration), err
}

// callV1 also fails for an error inside an HTTP 200.
func (c client) callV1(ctx context.Context, p ngsi.Endpoint, operation string, request requestV1) (replyV1, error) {
	var r replyV1
	raw, err := c.call(ctx, p, http.MethodPost, "/ngsi10/"+operation, request)
	if err != nil || len(raw.body) == 0 {
		return r, err
	}
	if err := json.Unmarshal(raw.body, &r); err != nil {
		return r, broken(p, fmt.Errorf("the reply to %s is not NGSI v1 JSON: %w", operation, err))
	}
	status := cmp.Or(r.Refusal.Status, r.Error, r.OrionError, r.Status)
	code, _ := strconv.Atoi(status.Code.String())
	kind := kindOf(code)
	switch {
	case status == statusV1{} || code == http.StatusOK:
		return r, nil
	case code == http.StatusNotFound || code == codeUnknownSubscription:
		kind = errGone
	}
	return r, answered(p, kind, code, status.Reason+" "+status.Details)
}

// formatDuration writes d as ISO 8601 does.
func formatDuration(d time.Duration) string {
	if d%time.Hour == 0 {
		return fmt.Sprintf("PT%dH", d/time.Hour)
	}
	return fmt.Sprintf("PT%dS", d/time.Second)
}

var isoDuration = regexp.MustCompile(strings.ReplaceAll(
	`^P(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?:#H)?(?:#M)?(?:#S)?)?$`, "#", `(\d+(?:\.\d+)?)`))

// parseDuration reads an ISO 8601 duration, and keeps it between a second and a
// year. Months are the shortest there are. It returns 0 for anything else.
func parseDuration(text string) time.Duration {
	const day, year = 24 * 3600, 365 * 24 * 3600
	parts := isoDuration.FindStringSubmatch(text)
	if parts == nil {
		return 0
	}
	var seconds float64
	for i, unit := range []float64{year, 28 * day, 7 * day, day, 3600, 60, 1} {
		count, _ := strconv.ParseFloat(parts[i+1], 64) // an absent part is 0
		seconds += count * unit
	}
	if seconds == 0 {
		return 0
	}
	return time.Duration(min(max(seconds, 1), year) * float64(time.Second))
}
