// Package veil keeps the values of variables out of what people see.
package veil

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/internal/redact"
)

// A Veil puts ${NAME} in place of variables' values, in text that people are to see.
// It is safe for concurrent use.
type Veil struct {
	replacer  *strings.Replacer
	spellings []string
	longest   int
	short     map[string]string
	// encoded are the spellings in base64, whose first few characters tell too little to drop.
	encoded map[string]bool
	// parts names the variable that each run of partBytes is from.
	parts map[string]string
}

// partBytes is the least of a value that is known for a piece of it, and not taken for chance.
const partBytes = 8

// Reference returns what stands in place of a variable's value.
func Reference(name string) string { return "${" + name + "}" }

// New is given values by name, and hides each however a URL, JSON, HTML or base64 spells it. One
// of under six characters it hides only as a whole JSON string, or "1" would be taken out of everything.
func New(variables map[string]string) *Veil {
	const shortestBare = 6
	veil, names := &Veil{short: map[string]string{}, encoded: map[string]bool{}, parts: map[string]string{}}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		value, reference := variables[name], Reference(name)
		quoted := string(event.AppendQuoted(nil, value))
		if value == "" {
			continue
		} else if utf8.RuneCountInString(value) < shortestBare {
			names[quoted], veil.short[value] = `"`+reference+`"`, reference
			continue
		}
		spellings := append(redact.Spellings(value), quoted[1:len(quoted)-1])
		if previewed := redact.URL(value); strings.Contains(previewed, "://") {
			spellings = append(spellings, previewed)
		}
		for _, spelling := range redact.InBase64(value) {
			veil.encoded[spelling] = true
		}
		for _, spelling := range spellings {
			names[spelling] = reference
			veil.addParts(spelling, value, reference)
		}
	}
	veil.spellings = slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	var pairs []string
	for _, value := range veil.spellings {
		pairs, veil.longest = append(pairs, value, names[value]), max(veil.longest, len(value))
	}
	veil.replacer = strings.NewReplacer(pairs...)
	return veil
}

// addParts leaves out a URL's scheme and host, by which an error names a destination.
func (v *Veil) addParts(spelling, value, reference string) {
	origin := redact.Origin(value)
	for at := 0; at+partBytes <= len(spelling); at++ {
		if part := spelling[at : at+partBytes]; !strings.Contains(origin, part) {
			v.parts[part] = reference
		}
	}
}

// Hide returns text without the values.
func (v *Veil) Hide(text string) string { return v.replacer.Replace(text) }

// HideStart is [Veil.Hide] for text that was cut short. It drops an end that could be the start of a value.
func (v *Veil) HideStart(text string) string { return v.withoutStart(v.Hide(text)) }

func (v *Veil) withoutStart(text string) string {
	for at := max(0, len(text)-v.longest); at < len(text); at++ {
		if slices.ContainsFunc(v.spellings, func(value string) bool {
			return strings.HasPrefix(value, text[at:]) && (len(text)-at > 3 || !v.encoded[value])
		}) {
			return text[:at]
		}
	}
	return text
}

// HideParts is [Veil.Hide] for a message that may quote a value in part. It also hides
// any eight bytes of one, and drops what could be the start of one before an ellipsis.
func (v *Veil) HideParts(text string) string {
	if text = v.Hide(text); len(v.parts) == 0 {
		return text
	}
	var hidden strings.Builder
	for at, end := 0, 0; at < len(text); at++ {
		if name, ok := v.parts[text[at:min(at+partBytes, len(text))]]; ok {
			if at >= end {
				hidden.WriteString("<part of " + name + ">")
			}
			end = at + partBytes
		} else if at >= end {
			hidden.WriteByte(text[at])
		}
	}
	pieces := strings.Split(strings.ToValidUTF8(hidden.String(), ""), "…")
	for i, piece := range pieces[:len(pieces)-1] {
		pieces[i] = v.withoutStart(piece)
	}
	return strings.Join(pieces, "…")
}

var word = regexp.MustCompile(`[\pL\pN_]+(?:[.-][\pL\pN_]+)*`)

// HideWords is [Veil.Hide] for text that the values were filled into. There, a
// short one is also hidden where it is a word by itself, or all of the text.
func (v *Veil) HideWords(text string) string {
	if text = v.Hide(text); len(v.short) == 0 {
		return text
	}
	return cmp.Or(v.short[text], word.ReplaceAllStringFunc(text, func(w string) string { return cmp.Or(v.short[w], w) }))
}

// Show is [Veil.Hide] for text that is to be cut short with "…" after limit bytes.
// It hides first, or the start of a value could be left in view.
func (v *Veil) Show(text string, limit int) string {
	if len(text) <= limit+v.longest {
		return prose.Shorten(v.Hide(text), limit)
	}
	text = v.HideStart(text[:limit+v.longest+1])
	return prose.Shorten(text, max(0, min(limit, len(text)-1)))
}
