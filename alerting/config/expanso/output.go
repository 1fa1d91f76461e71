package expanso

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/document"
)

// Bento's defaults for http_client.
const (
	defaultTimeout     = "5s"
	defaultContentType = "application/octet-stream"
	defaultRetries     = 3
	defaultRetryPeriod = time.Second
	defaultMaxBackoff  = 300 * time.Second
)

// output adds the job's sink, and returns the rule's "send".
func (t *translator) output(j job, written *document.Node) *document.Node {
	settings := t.component(written, "output", "label processors", "http_client")
	if settings == nil {
		return unmade(written, "send")
	}
	t.block(settings, keys{
		used: "url verb headers payload timeout retries retry_period max_retry_backoff backoff_on drop_on successful_on " +
			"max_in_flight tls proxy_url basic_auth oauth2 batching",
		harmless: "dump_request_log_level transport extract_headers batch_as_multipart",
		refused:  "metadata oauth jwt digest_auth negotiate rate_limit propagate_response multipart",
	})
	t.batching(settings.Get("batching"))

	// What is the same for every event goes in the sink, where it is not a template.
	at, url := settings.Place, settings.Need("url")
	fixedURL, eventURL := url, (*document.Node)(nil)
	if t.require(url); belongsInAction(url) {
		fixedURL, eventURL = nil, url
	}
	fixedHeaders, eventHeaders := t.headers(settings)

	var limits, order *document.Node
	if inFlight := settings.Get("max_in_flight"); inFlight != nil {
		limits = document.NewMap(inFlight.Place, "limits", inFlight.As("concurrency"))
		if n := decode(t, inFlight, 64); n < 1 {
			t.report(inFlight.Errorf("must be at least 1"))
		} else if n == 1 {
			order = document.NewText(inFlight.Place, "order_by", "all")
		}
	}
	t.sinks = append(t.sinks, document.NewMap(at, j.name,
		document.NewMap(at, "http",
			fixedURL, t.verb(settings.Get("verb")), fixedHeaders, t.auth(settings),
			cmp.Or(carry(settings.Get("timeout"), "timeout"), document.NewText(at, "timeout", defaultTimeout)),
			t.tls(settings.Get("tls")), carry(settings.Get("proxy_url"), "proxy"), t.retryStatuses(settings),
		),
		limits,
	))
	return document.NewList(at, "send", document.NewMap(url.Place, "",
		document.NewText(at, "to", j.name), document.NewText(at, "syntax", "bloblang"),
		cmp.Or(eventURL, absent(url)), eventHeaders, carry(settings.Get("payload"), "body"), order, t.retry(settings),
	))
}

// belongsInAction is also true of text that a native sink would refuse as a misplaced
// template. In a Bloblang action it is plain text, as it is to Bento.
func belongsInAction(setting *document.Node) bool {
	return isInterpolated(setting) || strings.Contains(setting.Value(), "{{") || strings.Contains(setting.Value(), "__stream__:")
}

// absent returns url only if it is empty, which gives that mistake one place.
func absent(url *document.Node) *document.Node {
	if url.Value() != "" {
		return nil
	}
	return url
}

func (t *translator) verb(written *document.Node) *document.Node {
	if verb := strings.ToUpper(written.Value()); verb == http.MethodGet || verb == http.MethodHead {
		t.warn(written.Place, "%s is sent with no body, where Bento would send the message", verb)
	}
	return carry(written, "method")
}

// batching lets a batch of one pass.
func (t *translator) batching(settings *document.Node) {
	t.block(settings, keys{used: "count", harmless: "jitter", refused: "byte_size period check processors"})
	if count := settings.Get("count"); decode(t, count, 0) > 1 {
		t.refuse(count, "each event is sent by itself")
	}
}

func (t *translator) headers(settings *document.Node) (fixed, fromEvent *document.Node) {
	written := settings.Need("headers")
	t.report(document.Decode(written, new(map[string]*document.Node)))
	fixed, fromEvent = document.NewMap(written.Place, "headers"), document.NewMap(written.Place, "headers")
	typed := false
	for _, header := range written.Children {
		typed = typed || strings.EqualFold(header.Key, "Content-Type")
		if belongsInAction(header) {
			fromEvent.Children = append(fromEvent.Children, header)
		} else {
			fixed.Children = append(fixed.Children, header)
		}
	}
	if !typed {
		fixed.Children = append(fixed.Children, document.NewText(written.Place, "Content-Type", defaultContentType))
	}
	return unlessBare(fixed), unlessBare(fromEvent)
}

func (t *translator) auth(settings *document.Node) *document.Node {
	auth := document.NewMap(settings.Place, "auth")
	if basic := settings.Get("basic_auth"); t.enabled(basic, keys{used: "username password"}) {
		auth = auth.With(document.NewMap(basic.Place, "basic", basic.Need("username"), basic.Get("password")))
	}
	if o := settings.Get("oauth2"); t.enabled(o, keys{used: "client_key client_secret token_url scopes endpoint_params"}) {
		params := document.NewMap(o.Place, "params")
		for _, param := range o.Get("endpoint_params").All() {
			if param.Kind == document.List && len(param.Children) == 1 {
				param = param.Children[0].As(param.Key)
			}
			params.Children = append(params.Children, param)
		}
		auth = auth.With(document.NewMap(o.Place, "oauth2",
			o.Need("token_url"), o.Need("client_key").As("client_id"), o.Get("client_secret"),
			carry(o.Get("scopes"), "scopes"), unlessBare(params)))
	}
	return unlessBare(auth)
}

// retry sets no number of attempts. When Bento's retries run out it hands the
// message back to its input, but here the sender has been told that it is safe.
// So retries is how often the pause doubles, and the attempts go on at that pace.
func (t *translator) retry(settings *document.Node) *document.Node {
	retries := decode(t, settings.Get("retries"), defaultRetries)
	if retries < 0 {
		t.report(settings.Need("retries").Errorf("must be at least 0"))
	}
	pause := func(key string, fallback time.Duration) time.Duration {
		d := decode(t, carry(settings.Get(key), ""), fallback)
		if d < 0 {
			t.report(settings.Need(key).Errorf("must not be negative"))
		}
		return max(d, time.Millisecond)
	}
	wait, ceiling := pause("retry_period", defaultRetryPeriod), pause("max_retry_backoff", defaultMaxBackoff)
	longest := wait
	for ; retries > 0 && longest < ceiling; retries-- {
		longest += min(longest, ceiling-longest)
	}
	at := settings.Place
	return document.NewMap(at, "retry", document.NewText(at, "wait", wait.String()), document.NewText(at, "max_wait", longest.String()))
}

// retryStatuses returns nil where the sink's own choice stands.
func (t *translator) retryStatuses(settings *document.Node) *document.Node {
	if written := settings.Get("successful_on"); slices.ContainsFunc(decode(t, written, []int{}), func(s int) bool { return s/100 != 2 }) {
		t.refuse(written, "only 2xx is success, but drop_on keeps a status from being retried")
	}
	backoff, drop := t.statuses(settings.Get("backoff_on")), t.statuses(settings.Get("drop_on"))
	if slices.Contains(drop, http.StatusTooManyRequests) {
		t.report(settings.Need("drop_on").Errorf("cannot hold 429, which is always retried"))
	}
	at := settings.Place
	list, changed := document.NewList(at, "retry_statuses"), false
	dropsServerError := slices.ContainsFunc(drop, func(s int) bool { return s >= 500 })
	for status := 400; status < 600; status++ {
		usual := status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooEarly || status == http.StatusTooManyRequests
		retried := (usual || slices.Contains(backoff, status)) && !slices.Contains(drop, status)
		if changed = changed || retried != usual; retried && (status < 500 || dropsServerError) {
			list.Children = append(list.Children, document.NewInt(at, "", status))
		}
	}
	if !changed {
		return nil
	}
	if !dropsServerError {
		list.Children = append(list.Children, document.NewText(at, "", "5xx"))
	}
	return list
}

func (t *translator) statuses(written *document.Node) []int {
	statuses := decode(t, written, []int{})
	if slices.ContainsFunc(statuses, func(s int) bool { return s < 400 || s > 599 }) {
		t.report(written.Errorf("can hold only statuses from 400 to 599"))
	}
	return statuses
}
