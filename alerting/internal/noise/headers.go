package noise

import (
	"encoding/binary"
	"errors"

	"github.com/tocsin/tocsin/event"
)

// headersMark starts an event that has headers before it. No JSON starts so.
const headersMark = 0

var errHeaders = errors.New("an event's headers are damaged")

// appendHeaders appends nothing if there are none.
func appendHeaders(dst []byte, headers event.Fields) []byte {
	if len(headers) == 0 {
		return dst
	}
	dst = binary.AppendUvarint(append(dst, headersMark), uint64(len(headers)))
	for _, h := range headers {
		dst = append(binary.AppendUvarint(dst, uint64(len(h.Name))), h.Name...)
		dst = append(binary.AppendUvarint(dst, uint64(len(h.Value))), h.Value...)
	}
	return dst
}

// CutHeaders parts what a machine has emitted into the event and its headers, which are copies.
func CutHeaders(emitted []byte) (data []byte, headers event.Fields, err error) {
	if len(emitted) == 0 || emitted[0] != headersMark {
		return emitted, nil, nil
	}
	data = emitted[1:]
	size := func() int {
		n, width := binary.Uvarint(data)
		if width <= 0 || n > uint64(len(data[width:])) {
			data, err = nil, errHeaders
			return 0
		}
		data = data[width:]
		return int(n) //nolint:gosec // at most a length
	}
	text := func() (s string) {
		n := size()
		s, data = string(data[:n]), data[n:]
		return s
	}
	for n := size(); n > 0 && err == nil; n-- {
		headers = append(headers, event.Field{Name: text(), Value: text()})
	}
	if err != nil {
		return emitted, nil, err
	}
	return data, headers, nil
}
