package bam

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tocsin/tocsin/event"
)

const placeholder = `\{\{[^{}]*\}\}`

var (
	// marked matches a placeholder, and whatever else a native template might read as one.
	marked     = regexp.MustCompile(placeholder + `|\{|__stream__:`)
	listed     = regexp.MustCompile(`(?:` + placeholder + `|[^,])+`)
	outerSpace = regexp.MustCompile(placeholder + `|\s`)
)

// asTemplate returns the native template that means what a formatter's text does.
// Fallback follows each field in its expression.
func asTemplate(text, fallback string) string {
	return marked.ReplaceAllStringFunc(text, func(mark string) string {
		if name, ok := strings.CutSuffix(mark, "}}"); ok {
			return "{{ .[" + string(event.AppendQuoted(nil, name[len("{{"):])) + "]" + fallback + " }}"
		}
		return "{{ '" + mark + "' }}"
	})
}

// splitRecipients is done at load, so that a comma in an event adds no recipient.
func splitRecipients(list string) []string {
	all := listed.FindAllString(outerSpace.ReplaceAllStringFunc(list, strings.TrimSpace), -1)
	return slices.Compact(slices.Sorted(slices.Values(all)))
}
