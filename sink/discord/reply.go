package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tocsin/tocsin/internal/backoff"
	"github.com/tocsin/tocsin/internal/service"
	"github.com/tocsin/tocsin/sink"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// Discord's own error codes.
const (
	unknownWebhook = 10015
	invalidToken   = 50027
)

// maxPause keeps a wait well inside the time that an attempt has.
const maxPause = time.Minute

type refusal struct {
	Message    string          `json:"message"`
	Code       int             `json:"code"`
	Errors     json.RawMessage `json:"errors"`
	RetryAfter float64         `json:"retry_after"`
}

func (r refusal) String() string {
	if r.Code == 0 {
		return r.Message
	}
	return strings.TrimSpace(fmt.Sprintf("%s (code %d) %s", r.Message, r.Code, r.Errors))
}

// limits remembers what Discord's replies have ruled out, since it blocks an
// address that keeps making requests which it must refuse.
type limits struct {
	refill atomic.Pointer[time.Time]
	gone   atomic.Bool
}

func (l *limits) await(ctx context.Context) error {
	if l.gone.Load() {
		return sink.Permanent(errGone)
	}
	refill := l.refill.Load()
	if refill == nil || time.Until(*refill) <= 0 {
		return nil
	}
	return backoff.Sleep(ctx, time.Until(*refill))
}

var errGone = errors.New("not sent: Discord has said that the webhook is deleted or its token is wrong; correct url and restart")

func (l *limits) judge(r *httpsink.Reply) error {
	if r.Err() == nil {
		if after, err := strconv.ParseFloat(r.Header("X-RateLimit-Reset-After"), 64); err == nil && r.Header("X-RateLimit-Remaining") == "0" {
			l.refill.Store(new(time.Now().Add(seconds(after, maxPause))))
		}
		return nil
	}
	reply := service.Decode[refusal](r)
	if reply.Code == unknownWebhook || reply.Code == invalidToken {
		l.gone.Store(true)
	}
	err := r.Explain(reply.String())
	if r.Status == http.StatusTooManyRequests && reply.RetryAfter > 0 {
		return sink.RetryAfter(err, seconds(reply.RetryAfter, time.Hour)) // the header is rounded
	}
	return err
}

func seconds(count float64, most time.Duration) time.Duration {
	if count > 0 {
		return time.Duration(min(count, most.Seconds()) * float64(time.Second))
	}
	return 0
}
