package config

import (
	"fmt"
	"maps"
	"strings"

	"github.com/tocsin/tocsin/condition"
	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/redact"
	"github.com/tocsin/tocsin/internal/veil"
	"github.com/tocsin/tocsin/template"
)

// discreet keeps variables out of the errors of the template written at n, which
// quote its expressions and end up in dead letters.
func (b *builder) discreet(n *document.Node, t template.Templater) template.Templater {
	if t == nil || len(filledIn(n)) == 0 {
		return t
	}
	b.keepHidden(n, 1)
	variables, written := b.variables, n.Detach()
	return &discreetTemplate{inner: t, hide: func(message string) string { return variables.hideParts(written, message) }}
}

// discreetKey is discreet for a key, which is stored. There, the name of a variable
// that is named as secrets are stands for its value, and tells keys apart as well.
func (b *builder) discreetKey(n *document.Node, key template.Templater) template.Templater {
	key = b.discreet(n, key)
	secrets := b.variablesIn(n, shortestSetting)
	maps.DeleteFunc(secrets, func(name, _ string) bool { return !redact.IsSecretName(name) })
	if t, ok := key.(*discreetTemplate); ok && len(secrets) > 0 {
		t.veil = veil.New(secrets)
	}
	return key
}

// shortestSetting keeps a port, a user name or a threshold from being hidden wherever a request has the same word.
const shortestSetting = 6

// keepHidden tells the engine of the variables at and under n that have at least so many bytes.
func (b *builder) keepHidden(n *document.Node, shortest int) {
	maps.Copy(b.job.Config.Variables, b.variablesIn(n, shortest))
}

func (b *builder) variablesIn(n *document.Node, shortest int) map[string]string {
	found := map[string]string{}
	for _, text := range filledIn(n) {
		for _, written := range reference.FindAllString(text.Before.Text, -1) {
			if value, name, err := b.variables.resolve(written); err == nil && name != "" && len(value) >= shortest {
				found[name] = value
			}
		}
	}
	return found
}

// discreetProgram keeps the variables in statements out of the store, if their language can.
// A number stays, so that a log replays under the threshold that it was written under.
func (b *builder) discreetProgram(statements *document.Node, program condition.Program) condition.Program {
	secrets := b.variablesIn(statements, shortestSetting)
	maps.DeleteFunc(secrets, func(name, value string) bool {
		return strings.Trim(value, "-.0123456789") == "" && !redact.IsSecretName(name)
	})
	if p, ok := program.(interface {
		WithSecrets(map[string]string) condition.Program
	}); ok && len(secrets) > 0 {
		return p.WithSecrets(secrets)
	}
	return program
}

// A discreetTemplate passes on the optional methods of a [template.Templater].
type discreetTemplate struct {
	inner template.Templater
	hide  func(message string) string
	// veil, if not nil, also covers what is rendered.
	veil *veil.Veil
}

func (t *discreetTemplate) Render(dst []byte, e *event.Event) ([]byte, error) {
	start := len(dst)
	dst, err := t.inner.Render(dst, e)
	if err != nil {
		return dst, &discreetError{err, t}
	}
	if t.veil != nil {
		dst = append(dst[:start], t.veil.Hide(string(dst[start:]))...)
	}
	return dst, nil
}

func (t *discreetTemplate) Items(e *event.Event) ([]string, error) {
	items, err := template.Items(t.inner, e)
	if err != nil {
		return nil, &discreetError{err, t}
	}
	return items, nil
}

func (t *discreetTemplate) String() string { return fmt.Sprint(t.inner) }

func (t *discreetTemplate) ContentType() string {
	if typed, ok := t.inner.(interface{ ContentType() string }); ok {
		return typed.ContentType()
	}
	return "application/json"
}

func (t *discreetTemplate) FixedHost() bool {
	url, ok := t.inner.(interface{ FixedHost() bool })
	return ok && url.FixedHost()
}

// Conceal takes the variables out of a key that an explanation is to show.
func (t *discreetTemplate) Conceal(text string) string { return t.hide(text) }

// A discreetError is worded only if it is shown, which that of a dropped event never is.
type discreetError struct {
	cause error
	of    *discreetTemplate
}

func (e *discreetError) Error() string { return e.of.hide(e.cause.Error()) }
func (e *discreetError) Unwrap() error { return e.cause }
