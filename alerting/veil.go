package alerting

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/alerting/internal/shown"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/sink"
)

// Shown returns the notification as people may see it, with ${NAME} for each of [Config.Variables].
func (t Trial) Shown() sink.Notification {
	if t.plan == nil {
		return t.Notification
	}
	given := t.Notification
	if t.given != nil {
		given = *t.given
	}
	return shown.Notification(t.plan.veil, t.plan.cfg.Sinks[t.To], given, t.Notification)
}

// veiled keeps the variables out of an error, and so out of logs and the Store.
func (p *plan) veiled(err error) error {
	if err == nil || len(p.cfg.Variables) == 0 {
		return err
	}
	return redact.Reword(err, p.veil.HideParts(err.Error()))
}

// withoutEcho is veiled for an attempt's error, in case the receiver quotes n. A sink
// knows the secrets of its own settings and of a URL, but not those of an action.
func (p *plan) withoutEcho(n *sink.Notification, err error) error {
	if err == nil || len(p.cfg.Variables) == 0 {
		return err
	}
	holds := func(f event.Field) bool { return p.veil.Hide(f.Value) != f.Value }
	if holds(event.Field{Value: string(n.Body)}) || slices.ContainsFunc(n.Args, holds) || slices.ContainsFunc(n.Headers, holds) {
		return p.veiled(err)
	}
	return err
}

// sendsSecretVariable reports whether a's templates hold a variable that is named as secrets are.
func (p *plan) sendsSecretVariable(a *action) bool {
	const shortest = 6 // any less may be there by chance
	texts := []string{textOf(a.url), textOf(a.body.template), textOf(a.resolvedBody.template)}
	for _, f := range slices.Concat(a.args, a.headers) {
		text := textOf(f.value)
		if redact.Header(f.name, text) != text && p.veil.Hide(text) != text {
			return true
		}
		texts = append(texts, text)
	}
	isSent := func(spelling string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, spelling) })
	}
	for name, value := range p.cfg.Variables {
		if len(value) >= shortest && redact.IsSecretName(name) && slices.ContainsFunc(redact.Spellings(value), isSent) {
			return true
		}
	}
	return false
}

// spelledOutSecrets returns the templates of a's arguments and headers that are named as
// secrets are. One that renders as it is written owes nothing to the event.
func spelledOutSecrets(a *action) (written event.Fields) {
	for _, f := range slices.Concat(a.args, a.headers) {
		if text := textOf(f.value); redact.Header(f.name, text) != text {
			written = append(written, event.Field{Name: f.name, Value: text})
		}
	}
	return written
}

// holdsCredentials reports whether n, which a has rendered, has a secret of the configuration's.
func (a *action) holdsCredentials(n *sink.Notification) bool {
	return a.secretVariable || slices.ContainsFunc(a.secretFields, func(f event.Field) bool {
		return slices.Contains(n.Headers, f) || slices.Contains(n.Args, f)
	})
}
