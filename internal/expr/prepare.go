package expr

import (
	"strings"
	"sync/atomic"

	"github.com/tocsin/tocsin/event"
)

// Prepare returns parse, made cheap for one argument of a call. A constant is
// parsed now, so that its mistakes are found at load. Text that comes from
// events is parsed whenever it changes, and makes the call one that may fail.
func Prepare[T any](call *Node, index int, parse func(string) (T, error)) (func(string) (T, error), error) {
	arg := call.Args[index]
	if arg.IsConstant() {
		if arg.Kind() != event.String {
			return nil, Errorf(arg.Offset, "%s wants text in quotes here", call.Func.Name)
		}
		parsed, err := parse(arg.Value.Text())
		if err != nil {
			return nil, Errorf(arg.Offset, "%v", err)
		}
		return func(string) (T, error) { return parsed, nil }, nil
	}
	call.Effects |= MayFail
	type entry struct {
		text   string
		parsed T
		err    error
	}
	var latest atomic.Pointer[entry]
	return func(text string) (T, error) {
		known := latest.Load()
		if known == nil || known.text != text {
			known = &entry{text: strings.Clone(text)}
			known.parsed, known.err = parse(known.text)
			latest.Store(known)
		}
		return known.parsed, known.err
	}, nil
}
