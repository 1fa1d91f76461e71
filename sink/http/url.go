package http

import (
	"bytes"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// splitURL cuts a URL after its host, and drops the fragment. It stands in for
// net/url on every send, so that only the prefix is parsed, and that once.
func splitURL(rawURL string) (prefix, rest string) {
	rawURL, _, _ = strings.Cut(strings.TrimSpace(rawURL), "#")
	_, afterScheme, _ := strings.Cut(rawURL, "://")
	for i := range len(afterScheme) {
		if c := afterScheme[i]; c == '/' || c == '?' {
			return rawURL[:len(rawURL)-len(afterScheme)+i], afterScheme[i:]
		}
	}
	return rawURL, ""
}

// A byteSet holds the bytes that need no escape in some part of a URL.
type byteSet [256]bool

const unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~"

var (
	inArg  = newByteSet(unreserved)
	inPath = newByteSet(unreserved + "!$&'()*+,;=:@/[]")
	// A query may be signed, so it loses only what cannot stand in a request line.
	inQuery = newByteSet(unreserved + "!$&'()*+,;=:@/[]?%\"<>\\^`{|}")
)

func newByteSet(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

func (set *byteSet) appendEscaped(dst []byte, s string) []byte {
	const hex = "0123456789ABCDEF"
	start := 0
	for i := range len(s) {
		if c := s[i]; !set[c] {
			dst = append(append(dst, s[start:i]...), '%', hex[c>>4], hex[c&0xf])
			start = i + 1
		}
	}
	return append(dst, s[start:]...)
}

// appendTarget appends a URL's path and query. Nothing is normalised: dot
// segments, doubled slashes and existing escapes all stay.
func appendTarget(dst []byte, rest string) []byte {
	path, query, hasQuery := strings.Cut(rest, "?")
	if path == "" {
		path = "/"
	}
	for {
		plain, after, found := strings.Cut(path, "%")
		dst, path = inPath.appendEscaped(dst, plain), after
		if !found {
			break
		}
		dst = append(dst, '%')
		if len(after) < 2 || !isHex(after[0]) || !isHex(after[1]) {
			dst = append(dst, "25"...)
		}
	}
	if hasQuery {
		dst = inQuery.appendEscaped(append(dst, '?'), query)
	}
	return dst
}

func isHex(c byte) bool { return strings.IndexByte("0123456789abcdefABCDEF", c) >= 0 }

// appendArgs adds args to the query of target, which is not empty.
func appendArgs(target []byte, args event.Fields) []byte {
	for i, arg := range args {
		switch last := target[len(target)-1]; {
		case i > 0:
			target = append(target, '&')
		case bytes.IndexByte(target, '?') < 0:
			target = append(target, '?')
		case last != '&' && bytes.IndexByte(target, '?') < len(target)-1:
			target = append(target, '&')
		}
		target = append(inArg.appendEscaped(target, arg.Name), '=')
		target = inArg.appendEscaped(target, arg.Value)
	}
	return target
}
