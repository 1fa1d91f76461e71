package template

import (
	"fmt"
	"mime"
	"regexp"
	"strings"

	"github.com/tocsin/tocsin/event"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
	textType = "text/plain; charset=utf-8"
	htmlType = "text/html; charset=utf-8"
	xmlType  = "application/xml"
)

var (
	// meantAsJSON tells a mistake in JSON from text such as "[{{ level }}] disk full".
	meantAsJSON = regexp.MustCompile(`^[\s\[]*\{[^{]|^\s*\[[\s\[]*"`)
	startsHTML  = regexp.MustCompile(`(?i)^<(!doctype\s+)?html\b`)
	isMarkup    = regexp.MustCompile(`(?s)^<[\pL?!].*(</[^<>]+|/)>$`)
)

// Body returns the template of a body as a configuration file gives it: json is
// the JSON text of what the user wrote, be it an object or just a string.
//
// The content type picks how values are escaped: as for [JSON], JSON lines, a
// [Form], XML, HTML or plain [Text]. A string is the body's own text in that
// format. Without a content type, the body's shape decides.
func Body(json, contentType string, funcs ...Functions) (Templater, error) {
	root, err := event.OfJSON(json)
	if err != nil {
		return nil, err
	}
	if contentType = strings.TrimSpace(contentType); contentType == "" {
		contentType = typeOf(root)
	}
	media, _, err := mime.ParseMediaType(contentType)
	if err != nil {
		return nil, fmt.Errorf("content type %q: %w", contentType, err)
	}
	b, isString := newBuilder(funcs), root.Kind() == event.String
	isHTML := media == "text/html" || media == "application/xhtml+xml"
	switch subtype := media[strings.LastIndexAny(media, "/+-")+1:]; {
	case media == formType:
		b.form(root)
	case subtype == "ndjson" || subtype == "jsonl" || subtype == "jsonlines":
		b.jsonLines(root)
	case strings.HasPrefix(media, "multipart/") && (!isString || hasMarker(root.Text())):
		b.failf("a %s body cannot be a template; send JSON or %s", media, formType)
	case (isHTML || subtype == "xml") && !isString:
		b.failf("write a %s body as one string, not as a JSON %v", media, root.Kind())
	case isHTML || subtype == "xml":
		b.markup(root.Text(), isHTML)
	case !isString:
		b.json(root)
	case strings.Contains(media, "json"):
		b.jsonText(root.Text())
	default:
		b.embed(root.Text(), asText)
	}
	return b.body(json, contentType)
}

// typeOf picks the content type of a body that was given none.
func typeOf(root event.Value) string {
	if root.Kind() != event.String {
		return jsonType
	}
	text := strings.TrimSpace(root.Text())
	pieces, _ := split(text) // any mistake is reported when the body is built
	_, isValue := lone(pieces)
	written, err := parseJSON(text)
	switch {
	case isValue, meantAsJSON.MatchString(text), err == nil && written.Kind() >= event.Array:
		return jsonType
	case startsHTML.MatchString(text):
		return htmlType
	case isMarkup.MatchString(text):
		return xmlType
	default:
		return textType
	}
}

// jsonText adds a JSON body that was written as one string. Prose becomes a JSON string.
func (b *builder) jsonText(text string) {
	switch root, err := parseJSON(text); {
	case text == "":
	case err == nil:
		b.json(root)
	case meantAsJSON.MatchString(text):
		b.failf("%w; if the body is not JSON, give it a content type such as text/plain", err)
	default:
		b.jsonString(b.split(text))
	}
}

func (b *builder) jsonLines(root event.Value) {
	if root.Kind() != event.String {
		for v := range repeats(root) {
			b.json(v)
			b.literal("\n")
		}
		return
	}
	for line := range strings.Lines(root.Text()) {
		if line = strings.TrimSpace(line); line != "" {
			b.jsonText(line)
			b.literal("\n")
		}
	}
}

type body struct {
	compiled
	contentType string
}

func (t *body) ContentType() string { return t.contentType }

func (b *builder) body(src, contentType string) (Templater, error) {
	t, err := b.finish(src)
	if err != nil {
		return nil, err
	}
	return &body{t, contentType}, nil
}
