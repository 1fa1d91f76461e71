package alerting

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/check"
)

// identities lets a stored delivery find its action after the configuration has
// been edited. Nothing here depends on a position in a list.
type identities struct {
	byID, byFingerprint map[string]*action
	byRule              map[string]*rule // that have a name
}

// actionOf returns the action that d is for, or nil if it is gone.
func (ids *identities) actionOf(d *store.Delivery) *action {
	return cmp.Or(ids.byID[d.Action], ids.byFingerprint[d.Fingerprint])
}

// actionsNamed returns the action of that identity, or those of the rule of that name.
func (ids *identities) actionsNamed(name string) []*action {
	if a := ids.byID[name]; a != nil {
		return []*action{a}
	}
	if r := ids.byRule[name]; r != nil {
		return r.actions
	}
	return nil
}

// identify names every rule and action, using as little as tells them apart.
func (ids *identities) identify(rules []*rule) error {
	*ids = identities{make(map[string]*action, len(rules)), make(map[string]*action, len(rules)), map[string]*rule{}}
	alike := make(map[string]int, len(rules))
	for _, r := range rules {
		for _, a := range r.actions {
			a.fingerprint = digest(r.stream.name, textOf(r.when), a.outlet.id, a.method)
			alike[a.fingerprint]++
		}
	}
	var errs []error
	copies := map[string]int{}
	for i, r := range rules {
		switch {
		case !r.named:
			r.name = r.stream.name + "-" + digest(textOf(r.when))[:8]
		case ids.byRule[r.name] != nil:
			errs = append(errs, check.Fieldf(fmt.Sprintf("rules[%d].name", i), "another rule is named %q", r.name))
			continue
		default:
			ids.byRule[r.name] = r
		}
		for j, a := range r.actions {
			if err := ids.add(a, alike[a.fingerprint] > 1, copies); err != nil {
				errs = append(errs, &check.FieldError{Field: fmt.Sprintf("rules[%d].send[%d]", i, j), Err: err})
			}
		}
	}
	return errors.Join(errs...)
}

func (ids *identities) add(a *action, hasTwin bool, copies map[string]int) error {
	if hasTwin {
		texts, complete := a.texts()
		a.fingerprint = digest(append(texts, a.fingerprint)...)
		// Exact copies are interchangeable, so it does not matter which gets which.
		if copies[a.fingerprint]++; complete && copies[a.fingerprint] > 1 {
			a.fingerprint += "-" + strconv.Itoa(copies[a.fingerprint])
		}
	}
	a.id = a.identity()
	if ids.byID[a.id] != nil {
		if a.name != "" {
			return fmt.Errorf("another action is named %q", a.name)
		}
		return errors.New("cannot be told from an earlier action, as stored deliveries need; give it or its rule a name")
	}
	ids.byID[a.id] = a
	if _, taken := ids.byFingerprint[a.fingerprint]; taken {
		ids.byFingerprint[a.fingerprint] = nil // ambiguous: only the names can say
	} else {
		ids.byFingerprint[a.fingerprint] = a
	}
	return nil
}

func (a *action) identity() string {
	r := a.rule
	switch {
	case a.name != "" && r.named:
		return r.name + "/" + a.name
	case a.name != "":
		return r.stream.name + "//" + a.name
	case !r.named:
		return a.fingerprint
	}
	id := r.name + "/" + a.outlet.sinkName
	for _, other := range r.actions {
		if other != a && cmp.Or(other.name, other.outlet.sinkName) == a.outlet.sinkName {
			return id + "/" + a.fingerprint
		}
	}
	return id
}

// texts returns what was written for a's condition and templates, and whether
// that says all: a plain function has no text.
func (a *action) texts() (texts []string, complete bool) {
	texts = []string{textOf(a.rule.when), textOf(a.url), textOf(a.body.template), textOf(a.orderBy)}
	for _, fields := range [][]field{a.args, a.headers} {
		for _, f := range fields {
			texts = append(texts, f.name, textOf(f.value))
		}
	}
	return texts, !slices.Contains(texts, opaque)
}

const opaque = "\x00"

// textOf returns the source text of a matcher or template.
func textOf[T any](v T) string {
	switch v := any(v).(type) {
	case nil:
		return ""
	case fmt.Stringer:
		return v.String()
	default:
		return opaque
	}
}

// appendDigest appends a hash of parts, in hexadecimal. Stored deliveries and
// receivers rely on it, so it must never change.
func appendDigest(dst []byte, parts ...string) []byte {
	sum := sha256.Sum256(appendParts(dst[len(dst):], parts...))
	return hex.AppendEncode(dst, sum[:16])
}

// appendParts joins texts so that no other texts give the same bytes.
func appendParts(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(binary.AppendUvarint(dst, uint64(len(part))), part...)
	}
	return dst
}

// digest is a shorter hash, enough to tell the parts of one configuration apart.
func digest(parts ...string) string {
	return string(appendDigest(make([]byte, 0, 256), parts...)[:16])
}
