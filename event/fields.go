package event

import "strings"

// A Field is a named piece of text, such as a header.
type Field struct{ Name, Value string }

// Fields is a short, ordered list of fields.
type Fields []Field

// Get returns the first field with the given name, in any letter case.
func (fs Fields) Get(name string) (value string, ok bool) {
	for _, f := range fs {
		if strings.EqualFold(f.Name, name) {
			return f.Value, true
		}
	}
	return "", false
}
