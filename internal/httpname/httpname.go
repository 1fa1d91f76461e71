// Package httpname checks the methods and header names that a configuration gives.
package httpname

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/internal/check"
)

var (
	errNotAWord = errors.New("must be one word, such as POST")
	errTunnel   = errors.New("must be an HTTP method such as POST, PUT or GET")
)

// Method returns text in upper case, which is empty for blank text. It is narrower
// than HTTP's grammar, which would let "POST." by.
func Method(text string) (string, error) {
	switch method := strings.ToUpper(strings.TrimSpace(text)); {
	case strings.ContainsFunc(method, func(r rune) bool { return (r < 'A' || r > 'Z') && r != '-' && r != '_' }):
		return "", errNotAWord
	case method == "CONNECT":
		return "", errTunnel
	default:
		return method, nil
	}
}

// CheckHeaders reports each wrong name as a mistake in the field "headers.NAME".
func CheckHeaders(names iter.Seq[string]) error {
	var errs []error
	seen := map[string]bool{}
	for _, name := range slices.Sorted(names) {
		folded := strings.ToLower(name)
		if !httpguts.ValidHeaderFieldName(name) {
			errs = append(errs, check.Fieldf("headers."+name, "is not a valid header name"))
		} else if seen[folded] {
			errs = append(errs, check.Fieldf("headers."+name, "is given twice, in different letter case"))
		}
		seen[folded] = true
	}
	return errors.Join(errs...)
}
