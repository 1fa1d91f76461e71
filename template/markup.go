package template

import (
	"regexp"
	"sort"
	"strings"

	"github.com/tocsin/tocsin/event"
)

const (
	cdataOpen, cdataClose = "<![CDATA[", "]]>"

	// Anything that is left open runs to the end.
	comment = `<!--.*?(?:-->|$)|`
	tag     = `<[\pL_/!?](?:"[^"]*"|'[^']*'|[^>])*>?`
)

var (
	xmlMarkup  = regexp.MustCompile(`(?s)` + comment + `<!\[CDATA\[.*?(?:\]\]>|$)|` + tag)
	htmlMarkup = regexp.MustCompile(`(?is)` + comment + `<script\b.*?(?:</script|$)|<style\b.*?(?:</style|$)|` + tag)
	attribute  = regexp.MustCompile(`([^\s=<>"'/]+)\s*=\s*(?:"[^"]*"|'[^']*')`)

	holdsNoValues = regexp.MustCompile(`(?i)^<[!?]`)
	codeElement   = regexp.MustCompile(`(?i)^<(script|style)\b`)
	codeAttribute = regexp.MustCompile(`(?i)^(on.*|style|srcdoc)$`)
	linkAttribute = regexp.MustCompile(`(?i)^(.*href|src|srcset|action|formaction|poster|cite|background|data)$`)
	safeLink      = regexp.MustCompile(`(?i)^(https?:|mailto:|tel:|[^:]*[/?#])`)
)

// markup adds an XML or HTML body. A value may stand where escaping keeps it
// text: between tags or in a quoted attribute.
func (b *builder) markup(src string, isHTML bool) {
	pieces := b.split(src)
	text, starts := outline(pieces, 'x')
	syntax, x := xmlMarkup, xmlEscaper
	if isHTML {
		syntax, x = htmlMarkup, htmlEscaper
	}
	tags, attributes := syntax.FindAllStringIndex(text, -1), [][]int(nil)
	for _, t := range tags {
		for _, a := range attribute.FindAllStringSubmatchIndex(text[t[0]:t[1]], -1) {
			quote := t[0] + a[3] + strings.IndexAny(text[t[0]+a[3]:], `"'`)
			attributes = append(attributes, []int{quote + 1, t[0] + a[1], t[0] + a[2], t[0] + a[3]})
		}
	}
	for i, p := range pieces {
		t, a := around(tags, starts[i]), around(attributes, starts[i])
		switch {
		case p.kind == literal || t == nil:
			b.piece(p, x.write)
		case !isHTML && strings.HasPrefix(text[t[0]:], cdataOpen):
			b.literal(cdataClose) // nothing can be escaped inside, so step out for the value
			b.piece(p, x.write)
			b.literal(cdataOpen)
		case a == nil || holdsNoValues.MatchString(text[t[0]:]),
			isHTML && (codeElement.MatchString(text[t[0]:]) || codeAttribute.MatchString(text[a[2]:a[3]])):
			b.failf("%s would be read as markup or code; put it between tags or in a quoted attribute that holds text", p.name())
		case isHTML && linkAttribute.MatchString(text[a[2]:a[3]]):
			b.link(p, text[a[0]:starts[i]])
		default:
			b.piece(p, x.write)
		}
	}
}

// link adds a value in an HTML attribute that holds a URL, after the given text.
func (b *builder) link(p piece, before string) {
	switch {
	case before == "":
		b.piece(p, asLink)
	case safeLink.MatchString(before):
		b.piece(p, urlEscaper.write)
	default:
		b.failf("%s could choose the scheme of a link; make it the whole link, or put it after a slash", p.name())
	}
}

// asLink writes a whole link, unless it has a scheme such as javascript.
func asLink(dst []byte, v event.Value) ([]byte, error) {
	if text := v.Text(); strings.Contains(text, ":") && !safeLink.MatchString(text) {
		return append(dst, "about:invalid"...), nil
	}
	return htmlEscaper.write(dst, v)
}

// around returns the span that holds offset, or nil. Spans are in order and begin with a start and an end.
func around(spans [][]int, offset int) []int {
	i := sort.Search(len(spans), func(i int) bool { return spans[i][1] > offset })
	if i == len(spans) || spans[i][0] > offset {
		return nil
	}
	return spans[i]
}
