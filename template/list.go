package template

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tocsin/tocsin/event"
)

// A Lister is a template that can also be read as a list, such as of recipients.
//
// Those of [Field] and [Text] are. Their items are separated by the commas in the
// source, outside double quotes, and may be written as a JSON array. A template that
// is one value and nothing else lists that value's elements, if it is an array.
// Nothing in the text of a value separates items.
type Lister interface {
	// Items leaves out each item that needs a missing value, and reports
	// [ErrMissing] if that leaves none. It is called concurrently.
	Items(e *event.Event) ([]string, error)
}

// Items returns the items of a [Lister]. What any other template renders is one item.
func Items(t Templater, e *event.Event) ([]string, error) {
	if list, ok := t.(Lister); ok {
		return list.Items(e)
	}
	text, err := t.Render(nil, e)
	if err != nil {
		return nil, err
	}
	return []string{string(text)}, nil
}

// ListOf returns the list that a template in another language spells.
func ListOf(parts []Part) (Lister, error) { return newList(piecesOf(parts), nil) }

// A listable template compiles its list when first asked, which few ever are.
type listable struct {
	compiled
	list func() (Lister, error)
}

func (t *listable) Items(e *event.Event) ([]string, error) {
	list, err := t.list()
	if err != nil {
		return nil, err
	}
	return list.Items(e)
}

func (b *builder) listable(src string) (Templater, error) {
	t, err := b.finish(src)
	if err != nil {
		return nil, err
	}
	funcs := b.funcs
	return &listable{t, sync.OnceValues(func() (Lister, error) {
		pieces, _ := split(strings.TrimSpace(src)) // it has been split before
		return newList(pieces, funcs)
	})}, nil
}

// valueMark stands for each value while a list's source is cut up.
const valueMark = "\x00"

var listItem = regexp.MustCompile(`(?s)(?:"(?:[^"\\]|\\.)*"|[^,])+`)

func newList(pieces []piece, funcs Functions) (Lister, error) {
	var values []piece
	for _, p := range pieces {
		if p.kind != literal {
			values = append(values, p)
		}
	}
	text, _ := outline(pieces, valueMark[0])
	if text = strings.TrimSpace(text); text == valueMark && len(values) == 1 {
		step, err := values[0].compile(funcs, required(values[0], asJSON))
		return elements{step, values[0].name()}, err
	}
	written := cutList(text)
	if strings.Count(strings.Join(written, ""), valueMark) != len(values) {
		return nil, errors.New("a list cannot hold the character NUL")
	}
	var list items
	for _, item := range written {
		b := newBuilder([]Functions{funcs})
		for i, between := range strings.Split(item, valueMark) {
			if i > 0 {
				b.piece(values[0], required(values[0], asText))
				values = values[1:]
			}
			b.literal(between)
		}
		t, err := b.template(item)
		if err != nil {
			return nil, err
		}
		list = append(list, t)
	}
	return list, nil
}

// cutList returns the items in an outline, without the brackets and quotes of a JSON array.
func cutList(text string) (written []string) {
	isArray := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
	if isArray {
		text = text[1 : len(text)-1]
	}
	for _, item := range listItem.FindAllString(text, -1) {
		if item = strings.TrimSpace(item); isArray {
			_ = json.Unmarshal([]byte(strings.ReplaceAll(item, valueMark, `\u0000`)), &item) // what is no JSON string stays
		}
		if item != "" {
			written = append(written, item)
		}
	}
	return written
}

// items is a list whose structure is in its source.
type items []Templater

func (list items) Items(e *event.Event) (found []string, missing error) {
	room := MaxSize
	for _, item := range list {
		switch text, err := item.Render(nil, e); {
		case len(text) > room:
			return nil, ErrTooLarge
		case err == nil:
			found, room = append(found, string(text)), room-len(text)
		case errors.Is(err, ErrMissing):
			missing = err
		default:
			return nil, err
		}
	}
	if found == nil {
		return nil, missing
	}
	return found, nil
}

// elements is a list that is one value.
type elements struct {
	json Func
	name string
}

func (list elements) Items(e *event.Event) (found []string, missing error) {
	text, err := list.json(nil, e)
	if err != nil {
		return nil, err
	}
	value, err := event.OfJSON(string(text))
	if err != nil {
		return nil, err
	}
	for v := range repeats(value) {
		if !v.IsNull() {
			found = append(found, string(appendText(nil, v)))
		} else if missing == nil {
			missing = fmt.Errorf("%w for %s", ErrMissing, list.name)
		}
	}
	if found == nil {
		return nil, missing
	}
	return found, nil
}
