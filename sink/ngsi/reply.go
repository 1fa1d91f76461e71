package ngsi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// maxReply is how much of a body a judge is given.
const maxReply = 64 << 10

var (
	errUnreadable = errors.New("the reply does not say whether the update was taken")
	errLongReply  = fmt.Errorf("%w within its first %d KiB", errUnreadable, maxReply>>10)
)

// refusals are the entities that a broker did not take, of a request that it did.
type refusals []refusal

type refusal struct {
	id  string
	err error
}

func (r refusals) Error() string { return r[0].err.Error() }
func (r refusals) Unwrap() error { return r[0].err }

func (r refusals) orNil() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

// of returns the refusal of one entity, if there is one.
func (r refusals) of(id string) error {
	if i := slices.IndexFunc(r, func(f refusal) bool { return f.id == id }); i >= 0 {
		return r[i].err
	}
	return nil
}

// inside judges a code in a reply's body as it would be judged as the HTTP status.
func inside(r *httpsink.Reply, status int, detail string) error {
	outer := r.Status
	r.Status = status
	err := r.Explain(cmp.Or(detail, "no reason given"))
	if r.Status = outer; err == nil {
		return nil
	}
	return fmt.Errorf("inside an HTTP %d: %w", outer, err)
}

// decode reads a reply on which the outcome depends.
func decode[T any](r *httpsink.Reply) (reply T, err error) {
	body, whole := r.Body()
	if !whole && len(body) == maxReply {
		return reply, sink.Permanent(errLongReply) // it would be as long the next time
	}
	if json.Unmarshal(trimReply(body), &reply) != nil {
		return reply, errUnreadable
	}
	return reply, nil
}

func trimReply(body []byte) []byte { return bytes.TrimLeft(body, "\ufeff \t\r\n") }

// loose is the text of any JSON value, as brokers differ in what they put where.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	v, err := event.OfJSON(string(data))
	*l = loose(v.Text())
	return err
}

// code returns the status that l spells, or zero.
func (l loose) code() int {
	status, _ := strconv.Atoi(string(l))
	return status
}
