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
	attribute  = regexp.MustCompile(`([^\s=<>"'/]+)\s*=\s*("[^"]*"|'[^']*')`)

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
	syntax, write := xmlMarkup, asXML
	if isHTML {
		syntax, write = htmlMarkup, htmlEscaper.write
	}
	tags, attributes := findTags(syntax, text)
	for i, p := range pieces {
		t, inTag := around(tags, starts[i])
		a, inAttribute := around(attributes, starts[i])
		switch {
		case p.kind == literal || !inTag:
			b.piece(p, write)
		case !isHTML && strings.HasPrefix(text[t.start:], cdataOpen):
			b.literal(cdataClose) // nothing can be escaped inside, so step out for the value
			b.piece(p, write)
			b.literal(cdataOpen)
		case !inAttribute || holdsNoValues.MatchString(text[t.start:]),
			isHTML && (codeElement.MatchString(text[t.start:]) || codeAttribute.MatchString(a.name)):
			b.failf("%s would be read as markup or code; put it between tags or in a quoted attribute that holds text", p.name())
		case isHTML && linkAttribute.MatchString(a.name):
			b.link(p, text[a.start:starts[i]])
		default:
			b.piece(p, write)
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

// A span is a tag, or the value of the attribute that it names.
type span struct {
	start, end int
	name       string
}

func findTags(syntax *regexp.Regexp, text string) (tags, attributes []span) {
	for _, found := range syntax.FindAllStringIndex(text, -1) {
		start, inside := found[0], text[found[0]:found[1]]
		tags = append(tags, span{start: start, end: found[1]})
		for _, groups := range attribute.FindAllStringSubmatchIndex(inside, -1) {
			name, quoted := groups[2:4], groups[4:6]
			attributes = append(attributes, span{start + quoted[0] + 1, start + quoted[1], inside[name[0]:name[1]]})
		}
	}
	return tags, attributes
}

// around returns the one of spans, which are in order, that holds offset.
func around(spans []span, offset int) (span, bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].end > offset })
	if i == len(spans) || spans[i].start > offset {
		return span{}, false
	}
	return spans[i], true
}
