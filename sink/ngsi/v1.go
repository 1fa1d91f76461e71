package ngsi

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/cep/scalar"
	httpsink "github.com/tocsin/tocsin/sink/http"
)

// v1 writes updateContext as Cepheus does.
type v1 struct{ entity Entity }

func (v1) envelope() envelope {
	return envelope{
		operation: "/ngsi10/updateContext", open: `{"contextElements":[`, close: `],"updateAction":"APPEND"}`,
		// The reply echoes the request, perhaps indented, and must be read to its end.
		batch: 1, sharedBytes: maxReply / 4,
	}
}

func (v1) checkType(string) error                            { return nil }
func (v1) checkName(string, bool) error                      { return nil }
func (v1) id(text string) (string, error)                    { return text, nil }
func (v1) name(member string, _ event.Value) (string, error) { return member, nil }

func (d v1) appendEntity(dst []byte, row *event.Event, id string, values []value) ([]byte, error) {
	dst = appendText(dst, `{"id":`, id)
	dst = appendText(dst, `,"type":`, d.entity.Type)
	dst = appendText(dst, `,"isPattern":`, strconv.FormatBool(d.entity.Pattern))
	dst, err := appendListV1(append(dst, `,"attributes":`...), row, values, true)
	return append(dst, '}'), err
}

func appendListV1(dst []byte, row *event.Event, values []value, withMetadata bool) (_ []byte, err error) {
	dst = append(dst, '[')
	for i, v := range values {
		dst = appendText(append(dst, separator(i)...), `{"name":`, v.name)
		dst = appendText(dst, `,"type":`, typeV1(v))
		dst, err = appendValueV1(append(dst, `,"value":`...), row, v)
		if err == nil && withMetadata {
			dst, err = appendListV1(append(dst, `,"metadatas":`...), row, v.metadata, false)
		}
		if err != nil {
			return nil, v.blame(err)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']'), nil
}

func typeV1(v value) string {
	switch {
	case v.declared != "":
		return v.declared
	case v.Kind() == event.Bool:
		return "boolean"
	case v.Kind() >= event.Array:
		return "object"
	default:
		return scalar.TypeOf(v.Value).String()
	}
}

// appendValueV1 writes all but arrays and objects as strings.
func appendValueV1(dst []byte, row *event.Event, v value) (_ []byte, err error) {
	var text string
	switch {
	case v.held == scalar.Double, v.held == scalar.Float:
		text, err = javaText(row, v)
	case v.held == scalar.Date:
		text = time.UnixMilli(scalar.IntOf(v.Value)).UTC().Format(time.RFC3339)
	case v.held == scalar.Geometry:
		text, err = v.latLon()
	case v.Kind() >= event.Array:
		return v.AppendJSON(dst), nil
	default:
		text = row.Text(v.Value)
	}
	return event.AppendQuoted(dst, text), err
}

// javaText is what a statement's cast(v, string) gives.
func javaText(row *event.Event, v value) (string, error) {
	number := v.Value
	cast, err := scalar.Cast(scalar.Leaf(v.held, func(*event.Event) (event.Value, error) { return number, nil }), scalar.String)
	if err != nil {
		return "", err
	}
	text, err := cast.Eval(row)
	return text.Text(), err
}

type statusV1 struct {
	Code, ReasonPhrase, Details loose
}

// judge finds the failures inside an HTTP 200. A receiver that is not a broker
// may answer with no NGSI at all, and then the HTTP status stands.
func (v1) judge(r *httpsink.Reply) error {
	if err := r.Err(); err != nil {
		return err
	}
	body, whole := r.Body()
	if body = trimReply(body); len(body) == 0 && whole || len(body) > 0 && body[0] != '{' {
		return nil
	}
	reply, err := decode[struct {
		ErrorCode, OrionError statusV1
		ContextResponses      []struct {
			ContextElement struct{ ID loose }
			StatusCode     statusV1
		}
	}](r)
	if err := cmp.Or(err, reply.ErrorCode.verdict(r), reply.OrionError.verdict(r)); err != nil {
		return err
	}
	var refused refusals
	for _, response := range reply.ContextResponses {
		if err := response.StatusCode.verdict(r); err != nil {
			refused = append(refused, refusal{string(response.ContextElement.ID), err})
		}
	}
	return refused.orNil()
}

func (s statusV1) verdict(r *httpsink.Reply) error {
	if s.Code == "" || s.Code == "200" {
		return nil
	}
	return inside(r, s.Code.code(), strings.Trim(string(s.ReasonPhrase+": "+s.Details), ": "))
}
