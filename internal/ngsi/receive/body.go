package receive

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/httpserve"
)

const (
	jsonType = "application/json"
	xmlType  = "application/xml"

	byteOrderMark = "\uFEFF"
)

// A body is a request's content and what its headers say of it.
type body struct {
	data    []byte // never changes
	isXML   bool
	charset string
}

// readBody refuses what is not JSON or, where that is allowed, XML.
func readBody(r *httpserve.Request, allowXML bool) (b body, refusal *httpserve.Reply) {
	if contentType := r.Header("Content-Type"); contentType != jsonType {
		media, params, _ := mime.ParseMediaType(contentType)
		b.isXML, b.charset = allowXML && isXML(media), params["charset"]
		if !b.isXML && !isJSON(media) {
			return b, new(httpserve.Text(http.StatusUnsupportedMediaType, "the Content-Type must be application/json or, in NGSI v1, application/xml"))
		}
	}
	if b.data, refusal = r.Body(); refusal == nil && b.isXML {
		refusal = r.Hold(min(len(b.data)*xmlCostPerByte, maxXMLElements*xmlCostPerElement))
	}
	return b, refusal
}

func isJSON(media string) bool { return media == jsonType || media == "application/ld+json" }
func isXML(media string) bool  { return media == xmlType || media == "text/xml" }

// object returns the JSON object that b holds or, for XML, stands for.
func (b body) object() (event.Value, error) {
	data := b.data
	if b.charset != "" && !strings.EqualFold(b.charset, "utf-8") {
		decoder, err := decoderOf(b.charset)
		if err == nil {
			data, err = decoder.Bytes(data)
		}
		if err != nil {
			return event.Value{}, err
		}
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if b.isXML {
		var err error
		if data, err = translateXML(data, b.charset != ""); err != nil {
			return event.Value{}, err
		}
	}
	if !utf8.Valid(data) {
		return event.Value{}, errors.New("the text is not UTF-8; name its charset in Content-Type")
	}
	v, err := event.OfJSON(unsafe.String(unsafe.SliceData(data), len(data))) //nolint:gosec // a body never changes
	if err == nil && v.Kind() != event.Object {
		err = wrongKind("the body", v, "an object")
	}
	return v, err
}

func decoderOf(charset string) (*encoding.Decoder, error) {
	e, _ := ianaindex.IANA.Encoding(charset)
	if e == nil {
		return nil, fmt.Errorf("the charset %q is not known", excerpt(charset))
	}
	return e.NewDecoder(), nil
}

func wrongKind(name string, found event.Value, want string) error {
	return fmt.Errorf("%s must be %s (found: %s)", name, want, found.Kind())
}

// prefersXML reports whether an Accept header ranks XML above JSON.
func prefersXML(accept string) bool {
	if !strings.Contains(accept, "xml") {
		return false
	}
	var best float64
	var xml bool
	for choice := range strings.SplitSeq(accept, ",") {
		media, params, _ := mime.ParseMediaType(choice)
		quality, err := strconv.ParseFloat(params["q"], 64)
		if err != nil {
			quality = 1
		}
		if quality > best && (isXML(media) || isJSON(media)) {
			best, xml = quality, isXML(media)
		}
	}
	return xml
}
