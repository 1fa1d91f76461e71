package bloblang

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// format follows Go's fmt, with each value converted to suit its verb. Where fmt would
// put a complaint in the text, as for a missing argument, so does this.
func format(c *site) (event.Value, error) {
	layout, args := c.arg(0), c.args[1:]
	plain := true
	text := c.event.Compose(func(dst []byte) []byte {
		dst, plain = c.appendPlain(dst, layout, args)
		return dst
	})
	if plain {
		return event.OfString(text), nil
	}
	if strings.Count(layout, "%") > maxVerbs {
		return nothing, fmt.Errorf("format() takes at most %d verbs", maxVerbs)
	}
	if goOnlyVerb.MatchString(strings.ReplaceAll(layout, "%%", "")) {
		return nothing, errors.New("format() has no %T, %p or %w")
	}
	operands, room := make([]any, len(args)), event.MaxSize
	for i, arg := range args {
		operands[i] = operand{c.frame, arg, &room}
	}
	text = fmt.Sprintf(layout, operands...)
	if room < 0 {
		return nothing, errTooLarge
	}
	return event.OfString(text), nil
}

const maxVerbs = 1000

// goOnlyVerb finds the verbs that fmt answers without asking the operand.
var goOnlyVerb = regexp.MustCompile(`%[^A-Za-z]*[Tpw]`)

// appendPlain handles the usual layout, which has a bare %s or %v for each argument.
func (f *frame) appendPlain(dst []byte, layout string, args []event.Value) (_ []byte, ok bool) {
	for _, arg := range args {
		i := strings.IndexByte(layout, '%')
		if i < 0 || i+1 == len(layout) || layout[i+1] != 's' && layout[i+1] != 'v' {
			return dst[:0], false
		}
		dst, layout = f.appendText(append(dst, layout[:i]...), arg), layout[i+2:]
	}
	return append(dst, layout...), strings.IndexByte(layout, '%') < 0
}

// An operand is an argument of format. Room is what is left of the limit on the result.
type operand struct {
	frame *frame
	value event.Value
	room  *int
}

func (o operand) Format(out fmt.State, verb rune) {
	if *o.room >= 0 {
		n, _ := fmt.Fprintf(out, fmt.FormatString(out, verb), o.suited(verb)) // out is a buffer
		*o.room -= n
	}
}

func (o operand) suited(verb rune) any {
	switch v := o.value; {
	case v.Kind() == event.Bool && verb == 't':
		return v.Bool()
	case v.Kind() == event.Number && !strings.ContainsRune("svq", verb):
		if n, ok := v.Int(); ok && !strings.ContainsRune("eEfFgG", verb) {
			return n
		}
		f, _ := v.Float()
		return f
	default:
		return o.frame.textOf(v)
	}
}
