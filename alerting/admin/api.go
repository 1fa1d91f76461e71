package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tocsin/tocsin/alerting/store"
)

// Limits on a request.
const (
	maxQuery       = 8 << 10
	maxBody        = 64 << 10
	maxExplainBody = 4 << 20
)

// A failure is an error with its HTTP status. Any other error is the store's or the engine's.
type failure struct {
	status int
	error
}

func failf(status int, format string, args ...any) error {
	return failure{status, fmt.Errorf(format, args...)}
}

// endpoint serves what answer makes of a request about one tenant.
func endpoint[T any](h *Handler, answer func(*tenant, *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if len(r.URL.RawQuery) > maxQuery {
			writeError(w, failf(http.StatusRequestURITooLong, "the query is longer than %d bytes", maxQuery))
			return
		}
		t, err := h.tenantOf(r)
		var result T
		if err == nil {
			result, err = answer(t, r)
		}
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, result)
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	if f, ok := errors.AsType[failure](err); ok {
		status = f.status
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, status, map[string]string{"error": err.Error()})
}

// readJSON refuses unknown keys, so that a mistyped filter cannot widen a purge.
func readJSON[T any](r *http.Request, limit int64) (body T, err error) {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, r.Body, limit))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&body); err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return body, nil
		} else if err == nil {
			err = errors.New("more follows the object")
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return body, failf(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", limit)
	}
	return body, failf(http.StatusBadRequest, "the body is not the JSON object that is expected: %w", err)
}

func number(query url.Values, name string, usual, most int) (int, error) {
	if query.Get(name) == "" {
		return usual, nil
	}
	n, err := strconv.Atoi(query.Get(name))
	if err != nil || n < 0 || n > most {
		return 0, failf(http.StatusBadRequest, "%s: must be a whole number from 0 to %d", name, most)
	}
	return n, nil
}

func parseID(name, text string) (store.ID, error) {
	id, err := store.ParseID(text)
	if err != nil {
		return id, failf(http.StatusBadRequest, "%s: must be an ID, which is 32 hexadecimal digits", name)
	}
	return id, nil
}

// notFoundIf turns an E, whose text follows the name of a store, into a 404.
func notFoundIf[E error](err error) error {
	if _, ok := errors.AsType[E](err); ok {
		return failf(http.StatusNotFound, "the store %w", err)
	}
	return err
}
