package config

import (
	"errors"
	"regexp"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

var (
	// reference matches $${, Bloblang's ${!, ${NAME}, ${NAME:-default}, and any other ${.
	reference = regexp.MustCompile(`\$\$\{|\$\{!|\$\{(?:([A-Za-z_][\w.]*)(:-(?:[^}$]|\$+[^{}$])*\$*)?\})?`)
	errUnset  = errors.New("is not set")
)

// expand puts variables into n's values. As n is already parsed, and what a
// variable holds is not expanded again, a variable cannot change the structure.
func expand(n *document.Node, environ []string) (*document.Node, error) {
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	var errs []error
	expanded := n.Rewrite(func(text *document.Node) string {
		if !strings.Contains(text.Text, "${") {
			return text.Text
		}
		var unset []string
		result := reference.ReplaceAllStringFunc(text.Text, func(written string) string {
			parts := reference.FindStringSubmatch(written)
			name := parts[1]
			fallback, hasFallback := strings.CutPrefix(parts[2], ":-")
			value, isSet := values[name]
			switch {
			case written == "$${":
				return "${"
			case written == "${!":
			case name == "":
				errs = append(errs, text.Errorf("write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${"))
			case value == "" && hasFallback:
				return fallback
			case isSet:
				return value
			default:
				unset = append(unset, name)
			}
			return written
		})
		if unset != nil {
			errs = append(errs, text.Errorf("the variable %s %w%s", unset[0], errUnset, strings.Join(append([]string{""}, unset[1:]...), ", nor is ")))
		}
		return result
	})
	return expanded, errors.Join(errs...)
}
