package scalar

import "github.com/tocsin/tocsin/event"

// preparedBytes bounds the text that one operand remembers having parsed, with
// preparedEntry added for each piece. It leaves room for a table of zones or
// patterns that every event is joined with.
const (
	preparedBytes = 1 << 20
	preparedEntry = 256
)

// prepare returns parse, made cheap for the values of x. A constant is parsed
// now, so that its mistakes are found at load. Unlike the shared Prepare, it serves
// one goroutine, and so can remember many values.
func prepare[T any](x Expr, parse func(event.Value) (T, error)) (func(event.Value) (T, error), error) {
	if x.IsConstant() && !x.Value.IsNull() {
		parsed, err := parse(x.Value)
		if err != nil {
			return nil, x.errorf("%v", err)
		}
		return func(event.Value) (T, error) { return parsed, nil }, nil
	}
	var (
		known  = make(map[string]T)
		size   int
		latest event.Value // a variable gives the very same string, which compares at once
		parsed T
	)
	return func(v event.Value) (T, error) {
		if v == latest {
			return parsed, nil
		}
		found, ok := known[v.Text()]
		if !ok {
			own := Detach(v)
			var err error
			if found, err = parse(own); err != nil {
				return found, err
			}
			if size > preparedBytes {
				clear(known)
				size = 0
			}
			known[own.Text()] = found
			size += len(own.Text()) + preparedEntry
		}
		latest, parsed = v, found
		return parsed, nil
	}, nil
}
