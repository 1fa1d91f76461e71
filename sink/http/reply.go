package http

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
)

const (
	// maxReplyBody bounds what is read of a body, and again what it unpacks to.
	maxReplyBody  = 64 << 10
	maxRetryAfter = time.Hour

	redirectAdvice = "redirects are not followed; use the final URL"
)

// A Reply is a server's answer. It and its body are valid only until [Config.Judge] returns.
type Reply struct {
	// Status is the HTTP status code.
	Status int

	// The headers are in std if a host's client fetched them, and else in fast.
	std  http.Header
	fast fasthttp.Response
	// raw is the body as it came, and cut says that there was more.
	raw []byte
	cut bool

	sink *Sink
	req  *request
}

func (r *Reply) reset(s *Sink, req *request) {
	r.Status, r.std, r.sink, r.req = 0, nil, s, req
}

// Header returns the first value of the named header, or "".
func (r *Reply) Header(name string) string {
	if r.std != nil {
		return r.std.Get(name)
	}
	return string(r.fast.Header.Peek(name))
}

// Body returns up to 64 KiB of the body, gunzipped, and whether that is all of it.
func (r *Reply) Body() (body []byte, whole bool) {
	switch strings.ToLower(r.Header("Content-Encoding")) {
	case "gzip", "x-gzip":
		if len(r.raw) == 0 {
			break
		}
		unzipped, err := gzip.NewReader(bytes.NewReader(r.raw))
		if err != nil {
			return nil, false
		}
		body, cut := readSome(nil, unzipped)
		return body, !cut && !r.cut
	}
	return r.raw, !r.cut
}

// Err is the sink's own verdict: nil for 2xx, and otherwise a [*StatusError],
// marked with [sink.Permanent] or [sink.RetryAfter] where one applies.
func (r *Reply) Err() error {
	if isSuccess(r.Status) {
		return nil
	}
	if r.Status/100 == 3 {
		detail := redirectAdvice
		if to := redact.Origin(r.Header("Location")); to != redact.Hidden {
			detail += ", at " + r.sink.secretsOf(r.req).Excerpt(to, false, excerptLength)
		}
		return sink.Permanent(&StatusError{Status: r.Status, Detail: detail})
	}

	body, whole := r.Body()
	err := &StatusError{Status: r.Status, Detail: r.sink.secretsOf(r.req).Excerpt(string(body), !whole, excerptLength)}
	wait, asked := parseRetryAfter(r.Header("Retry-After"), time.Now())
	switch retried := r.sink.retried.has(r.Status); {
	case r.Status == http.StatusTooManyRequests, retried && asked:
		return sink.RetryAfter(err, wait)
	case retried:
		return err
	default:
		return sink.Permanent(err)
	}
}

// Explain is [Reply.Err] with detail, cleaned of secrets, in place of the start
// of the body. An empty detail changes nothing.
func (r *Reply) Explain(detail string) error {
	err := r.Err()
	if status, ok := errors.AsType[*StatusError](err); ok && detail != "" {
		status.Detail = r.sink.secretsOf(r.req).Excerpt(detail, false, excerptLength)
	}
	return err
}

// A StatusError is a reply other than 2xx.
type StatusError struct {
	Status int
	// Detail is the start of the body, on one line and free of the request's
	// secrets. For a redirect it is advice instead.
	Detail string
}

func (e *StatusError) Error() string {
	if e.Detail == "" {
		return statusLine(e.Status)
	}
	return statusLine(e.Status) + ": " + e.Detail
}

// ErrorType returns the status, which is how OpenTelemetry names the kind of such an error.
func (e *StatusError) ErrorType() string { return strconv.Itoa(e.Status) }

func statusLine(status int) string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
}

func isSuccess(status int) bool { return status/100 == 2 }

// isInterim reports whether another reply is to follow.
func isInterim(status int) bool { return status/100 == 1 && status != http.StatusSwitchingProtocols }

// parseRetryAfter reads seconds or a date. A date that has passed asks for nothing.
func parseRetryAfter(value string, now time.Time) (wait time.Duration, asked bool) {
	if value != "" && strings.Trim(value, "0123456789.") == "" {
		if seconds, err := strconv.ParseFloat(value, 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second)), true
		}
	}
	if date, err := http.ParseTime(value); err == nil && date.After(now) {
		return min(date.Sub(now), maxRetryAfter), true
	}
	return 0, false
}

// readSome reads up to maxReplyBody bytes into dst, and reports whether it stopped short of the end.
func readSome(dst []byte, r io.Reader) (body []byte, cut bool) {
	for dst = dst[:0]; ; {
		dst = slices.Grow(dst, 512)
		n, err := r.Read(dst[len(dst):cap(dst)])
		if dst = dst[:len(dst)+n]; len(dst) > maxReplyBody {
			return dst[:maxReplyBody], true
		}
		if err != nil {
			return dst, !errors.Is(err, io.EOF)
		}
	}
}
