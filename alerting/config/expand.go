package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
)

var (
	// reference matches $${, Bloblang's ${!, ${NAME}, ${NAME:-default}, and any other ${.
	reference = regexp.MustCompile(`\$\$\{|\$\{!|\$\{(?:([A-Za-z_][\w.]*)(:-(?:[^}$]|\$+[^{}$])*\$*)?\})?`)
	errUnset  = errors.New("is not set")
)

// variables are the environment, and remember what they have put into a job.
type variables struct {
	values map[string]string
	// used names the variable that each value came from.
	used map[string]string
}

func newVariables(environ []string) variables {
	v := variables{values: map[string]string{}, used: map[string]string{}}
	for _, entry := range environ {
		name, value := document.SplitVariable(entry)
		v.values[name] = value
	}
	return v
}

// expand puts variables into n's values. As n is already parsed, and what a
// variable holds is not expanded again, a variable cannot change the structure.
func (v variables) expand(n *document.Node) (*document.Node, error) {
	var errs []error
	expanded := n.Rewrite(func(text *document.Node) string {
		if !strings.Contains(text.Text, "${") {
			return text.Text
		}
		var unset []string
		result := reference.ReplaceAllStringFunc(text.Text, func(written string) string {
			value, name, err := v.resolve(written)
			switch {
			case errors.Is(err, errUnset):
				if !slices.Contains(unset, name) {
					unset = append(unset, name)
				}
			case err != nil:
				errs = append(errs, text.Locate(err))
			case name != "" && value != "":
				v.used[value] = name
			}
			return value
		})
		if unset != nil {
			errs = append(errs, text.Errorf("the variable %s %w%s", unset[0], errUnset, strings.Join(append([]string{""}, unset[1:]...), ", nor is ")))
		}
		return result
	})
	return expanded, errors.Join(errs...)
}

// resolve returns what a reference stands for and, unless the file spells that
// out, the variable's name. After a mistake the reference stands for itself.
func (v variables) resolve(written string) (value, name string, err error) {
	parts := reference.FindStringSubmatch(written)
	name = parts[1]
	fallback, hasFallback := strings.CutPrefix(parts[2], ":-")
	switch value, isSet := v.values[name]; {
	case written == "$${":
		return "${", "", nil
	case written == "${!":
		return written, "", nil
	case name == "":
		return written, "", errors.New("write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${")
	case value == "" && hasFallback:
		return fallback, "", nil
	case isSet:
		return value, name, nil
	default:
		return written, name, errUnset
	}
}

// asWritten returns a value of the expanded job with its variables' names, for people.
func asWritten(n *document.Node) string {
	if n != nil && n.Before != nil {
		return n.Before.Text
	}
	return n.Value()
}

// writtenOffset turns an offset in what the text expands to into one in the text.
// One in a variable's value becomes that of the variable.
func (v variables) writtenOffset(text string, offset int) int {
	for _, at := range reference.FindAllStringIndex(text, -1) {
		if offset <= at[0] {
			break
		}
		value, _, _ := v.resolve(text[at[0]:at[1]])
		if offset < at[0]+len(value) {
			return at[0]
		}
		offset += at[1] - at[0] - len(value)
	}
	return min(offset, len(text))
}

// areLacking reports whether n, in the expanded job, holds a reference that could not be filled in.
func (v variables) areLacking(n *document.Node) bool {
	return slices.ContainsFunc(reference.FindAllString(asWritten(n), -1), func(written string) bool {
		_, _, err := v.resolve(written)
		return err != nil
	})
}
