// Package redact keeps the secrets in URLs and headers out of text that people see.
//
// [URL] and [Header] recognise a secret by its name or shape, for output that
// is of no use unless the rest shows. An error or a log needs less, and takes
// [Origin], which guesses nothing.
package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Hidden stands in for a secret. It needs no escaping anywhere.
const Hidden = "REDACTED"

// Origin returns the scheme and host of a URL, or [Hidden] if it has none.
func Origin(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme == "" || u.Host == "" {
		return Hidden
	}
	return u.Scheme + "://" + u.Host
}

// webhookPath matches the paths of Slack, Discord and Telegram, up to the token and then the token.
var webhookPath = regexp.MustCompile(`(/services/T\w+/B\w+/|/api/(?:v\d+/)?webhooks/\d+/|/bot\d+:)[^/]+`)

// URL hides a URL's userinfo, its fragment, and the path segments and query
// values that look like secrets. The rest stays byte for byte. Text that is not
// a URL with a host is hidden whole, since nothing says which part is which.
func URL(rawURL string) string {
	origin := Origin(rawURL)
	if origin == Hidden {
		return Hidden
	}
	_, rest, _ := strings.Cut(rawURL, "://")
	rest, _, hasFragment := strings.Cut(rest, "#")
	rest, query, hasQuery := strings.Cut(rest, "?")

	segments := strings.Split(webhookPath.ReplaceAllString(rest, "${1}"+Hidden), "/")
	if strings.Contains(segments[0], "@") {
		origin = strings.Replace(origin, "://", "://"+Hidden+"@", 1)
	}
	for i, segment := range segments {
		if looksRandom(segment) {
			segments[i] = Hidden
		}
	}
	segments[0] = origin

	shown := strings.Join(segments, "/")
	if hasQuery {
		shown += "?" + hideInQuery(query)
	}
	if hasFragment {
		shown += "#" + Hidden
	}
	return shown
}

func hideInQuery(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		switch {
		case value == "" && looksRandom(name):
			pairs[i] = Hidden
		case value != "" && (IsSecretName(unescape(name)) || looksRandom(unescape(value))):
			pairs[i] = name + "=" + Hidden
		}
	}
	return strings.Join(pairs, "&")
}

// Header returns a header's value as it may be shown. An authentication scheme stays.
func Header(name, value string) string {
	if scheme, _, ok := strings.Cut(value, " "); ok && (strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Basic")) {
		return scheme + " " + Hidden
	}
	if value != "" && IsSecretName(name) {
		return Hidden
	}
	return value
}

// Arg is [Header] for a query's argument. It goes by the name alone, as the value may be an event's.
func Arg(name, value string) string {
	if IsSecretName(name) {
		return Hidden
	}
	return value
}

var runOnKey = regexp.MustCompile(`^[A-Za-z_-]+(?:[0-9]{1,2})?[:= ]`)

// Key returns a file's key that has no value, less any value that has run into it or stands in its place.
func Key(key string) string {
	if name := runOnKey.FindString(key); name != "" && name != key {
		return name + Hidden
	}
	if looksRandom(key) {
		return Hidden
	}
	return key
}

// MayHoldSecret reports whether [Header] would hide a value, or it has the shape of a generated token.
func MayHoldSecret(name, value string) bool {
	return Header(name, value) != value || looksRandom(value)
}

// IsSecretName reports whether a header or parameter of this name usually holds a secret.
func IsSecretName(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "idempotency") {
		return false
	}
	for _, part := range [...]string{
		"token", "secret", "passw", "passphrase", "credential", "signature", "cookie", "session",
		"authoriz", "authentic", "apikey", "accesskey", "authkey", "privatekey",
	} {
		if strings.Contains(name, part) {
			return true
		}
	}
	// These are too short to look for inside other words: "author", "design", "monkey".
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"key", "auth", "sig", "pass", "pwd", "jwt", "hmac"}, word)
	})
}

// looksRandom reports whether s is long and mixes letters with digits, as generated tokens do.
func looksRandom(s string) bool {
	const shortestToken = 20
	return len(s) >= shortestToken && !strings.Contains(s, " ") &&
		strings.ContainsFunc(s, unicode.IsDigit) && strings.ContainsFunc(s, unicode.IsLetter)
}

func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}
