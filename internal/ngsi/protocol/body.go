package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/ngsi"
)

const (
	jsonType = "application/json"
	xmlType  = "application/xml"

	byteOrderMark = "\uFEFF"
)

// A Body is a request's content and what its headers say of it.
type Body struct {
	// Data must never change.
	Data    []byte
	isXML   bool
	charset string
}

// Expect returns a Body that lacks only its Data, unless the type is not JSON or, in NGSI v1, XML.
func (r Route) Expect(contentType string) (b Body, ok bool) {
	if contentType == jsonType {
		return b, true
	}
	media, params, _ := mime.ParseMediaType(contentType)
	b.isXML, b.charset = r.version == ngsi.V1 && isXML(media), params["charset"]
	return b, b.isXML || isJSON(media)
}

// Cost returns about how much memory it takes to read b, beyond its Data.
func (b Body) Cost() int {
	if !b.isXML {
		return 0
	}
	return min(len(b.Data)*xmlCostPerByte, maxXMLElements*xmlCostPerElement)
}

// SubscriptionID returns the subscription that b names, if it can be read.
func (b Body) SubscriptionID() string {
	object, _ := b.object() // its answer says what is wrong
	return member(object, "subscriptionId").Text()
}

func isJSON(media string) bool { return media == jsonType || media == "application/ld+json" }
func isXML(media string) bool  { return media == xmlType || media == "text/xml" }

// object returns the JSON object that b holds or, for XML, stands for.
func (b Body) object() (event.Value, error) {
	data := b.Data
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
