package protocol

import (
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/compact"
)

// replyV1 gives the status of the whole call, if it has one, and an update's elements.
func (x *exchange) replyV1(whole status, elements []element) Answer {
	if prefersXML(x.server.Header("Accept")) {
		return Answer{Status: httpOK, ContentType: xmlType + ";charset=UTF-8", Body: xmlReply(x.v1, whole, elements)}
	}
	x.scratch = appendJSONReply(x.scratch[:0], x.v1, whole, elements)
	return Answer{Status: httpOK, ContentType: jsonType + ";charset=UTF-8", Body: string(x.scratch)}
}

func appendJSONReply(dst []byte, op operation, whole status, elements []element) []byte {
	dst = append(dst, '{')
	if whole != (status{}) {
		dst = append(append(append(dst, '"'), strings.ReplaceAll(op.statusAt, ".", `":{"`)...), `":`...)
		dst = append(whole.appendJSON(dst), strings.Repeat("}", strings.Count(op.statusAt, "."))...)
		if op.name != "updateContext" {
			return append(dst, '}')
		}
		dst = append(dst, ',')
	}
	if elements == nil {
		return append(dst, `"contextResponses":null}`...)
	}
	dst = append(dst, `"contextResponses":[`...)
	for i := range elements {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = elements[i].appendJSON(append(dst, `{"contextElement":`...))
		dst = append(elements[i].status().appendJSON(append(dst, `,"statusCode":`...)), '}')
	}
	return append(dst, "]}"...)
}

func (s status) appendJSON(dst []byte) []byte {
	dst = append(append(dst, `{"code":"`...), s.code...)
	dst = append(append(dst, `","reasonPhrase":"`...), s.reason...)
	return append(event.AppendQuoted(append(dst, `","details":`...), s.details), '}')
}

func (e *element) appendJSON(dst []byte) []byte {
	dst = event.AppendQuoted(append(dst, `{"id":`...), e.id)
	dst = event.AppendQuoted(append(dst, `,"type":`...), e.typ)
	dst = strconv.AppendBool(append(dst, `,"isPattern":"`...), e.pattern)
	dst = append(dst, `","attributes":[`...)
	for rest := e.fields; len(rest) > 0; {
		var metadata []field
		dst = append(rest[0].appendMembers(dst, rest[0].attribute), `,"metadatas":[`...)
		metadata, rest = cutMetadata(rest[1:])
		for i := range metadata {
			dst = append(metadata[i].appendMembers(dst, metadata[i].metadata), '}')
		}
		dst = append(dst, "]}"...)
	}
	return append(dst, "]}"...)
}

// cutMetadata splits the fields that follow an attribute at the next attribute.
func cutMetadata(fields []field) (metadata, rest []field) {
	var n int
	for n < len(fields) && fields[n].metadata != "" {
		n++
	}
	return fields[:n], fields[n:]
}

// appendMembers adds f to a list, and leaves its object open.
func (f *field) appendMembers(dst []byte, name string) []byte {
	if dst[len(dst)-1] != '[' {
		dst = append(dst, ',')
	}
	dst = append(event.AppendQuoted(append(dst, `{"name":`...), name), `,"type":`...)
	if f.typ == "" {
		dst = append(dst, "null"...)
	} else {
		dst = event.AppendQuoted(dst, f.typ)
	}
	dst = append(dst, `,"value":`...)
	if f.value.Kind() == event.String || f.value.IsNull() {
		return f.value.AppendJSON(dst)
	}
	return appendAllAsText(dst, f.value.Text())
}

// appendAllAsText copies valid JSON, with quotes around its numbers and booleans.
// It makes one pass, where walking the value would read it again at each level.
func appendAllAsText(dst []byte, json string) []byte {
	const between = "{}[],: \t\r\n"
	for json != "" {
		n := 1
		switch {
		case json[0] == '"':
			n = compact.ClosingQuote(json, 0) + 1
			dst = append(dst, json[:n]...)
		case strings.HasPrefix(json, "null"):
			dst, n = append(dst, "null"...), len("null")
		case strings.IndexByte(between, json[0]) >= 0:
			dst = append(dst, json[0])
		default:
			if n = strings.IndexAny(json, between); n < 0 {
				n = len(json)
			}
			dst = event.AppendQuoted(dst, json[:n])
		}
		json = json[n:]
	}
	return dst
}
