package webhook

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/httpserve"
	"github.com/tocsin/tocsin/internal/signature"
	"github.com/tocsin/tocsin/internal/traceheader"
	"github.com/tocsin/tocsin/source"
)

// messageOverhead is about what an event costs in memory, beyond its data, while it waits.
const messageOverhead = 320

func (s *Source) handle(r *httpserve.Request) httpserve.Reply {
	if !slices.Contains(s.methods, r.Method) {
		allowed := strings.Join(s.methods, ", ")
		return httpserve.Text(http.StatusMethodNotAllowed, "events are sent with "+allowed).With("Allow", allowed)
	}
	if refusal := s.guard.admit(r); refusal != nil {
		return *refusal
	}
	body, refusal := r.Body()
	if refusal != nil {
		return *refusal
	}
	var one [1]source.Message
	messages, err := split(one[:0], body)
	if err == nil && s.route != nil {
		err = s.route(messages)
	}
	if errors.Is(err, errTooMany) {
		return httpserve.Text(http.StatusRequestEntityTooLarge, err.Error())
	} else if err != nil {
		return httpserve.Text(http.StatusBadRequest, err.Error())
	}
	size := len(messages) * messageOverhead
	if len(messages) > 1 {
		size += len(body) // each has its own copy
	}
	if refusal := r.Hold(size); refusal != nil {
		return *refusal
	}
	if err := s.submit(r, body, messages); err != nil {
		return httpserve.Unsettled(err)
	}
	return httpserve.Reply{Status: http.StatusOK}
}

// submit labels a request's messages and waits for their outcome.
func (s *Source) submit(r *httpserve.Request, body []byte, messages []source.Message) error {
	id, headers := requestID(r, body), s.keptHeaders(r)
	for i := range messages {
		if messages[i].Headers = headers; id != "" {
			messages[i].ID = id + "-" + strconv.Itoa(i)
		}
	}
	if id == "" {
		return s.push.Offer(r.Reading, messages, s.server.Timeout())
	}
	// A sender that repeats a request before it is answered shares that answer.
	_, err, _ := s.repeats.Do(id, func() (any, error) { return nil, s.push.Offer(r.Reading, messages, s.server.Timeout()) })
	return err
}

// requestID is the same for each attempt at a request that names itself, and empty
// for others. It covers the body, so that a key that is reused hides no event.
func requestID(r *httpserve.Request, body []byte) string {
	key := r.Header(signature.IDHeader)
	if key == "" {
		key = r.Header("Idempotency-Key")
	}
	if key == "" {
		return ""
	}
	hash := sha256.New()
	hash.Write([]byte(key + "\n"))
	hash.Write(body)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (s *Source) keptHeaders(r *httpserve.Request) event.Fields {
	kept := traceheader.Read(r.Header)
	for _, name := range s.headers {
		if _, has := kept.Get(name); has {
			continue
		}
		if value := r.Header(name); value != "" {
			kept = append(kept, event.Field{Name: name, Value: strings.Clone(value)})
		}
	}
	return slices.Clip(kept)
}
