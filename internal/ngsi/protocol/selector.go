package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/theory/jsonpath"

	"github.com/tocsin/tocsin/event"
)

const (
	// maxSelectedBytes limits a value that a jsonpath reads, which it must decode whole.
	maxSelectedBytes = 1 << 20
	largeValue       = 16 << 10
)

var errNoMatch = errors.New("finds nothing")

// A selector is a compiled jsonpath. The zero value picks a whole value.
type selector struct {
	text     string
	path     *jsonpath.Path
	singular bool // it can match one node at most
	// large is held over a large value, which decoded can take fifty times its size.
	large *sync.Mutex
}

func newSelector(text string) (selector, error) {
	if text = strings.TrimSpace(text); text == "" || text == "$" {
		return selector{}, nil
	}
	// Cepheus lets the root be left out.
	if text[0] == '[' {
		text = "$" + text
	} else if text[0] != '$' {
		text = "$." + text
	}
	path, err := jsonpath.Parse(text)
	if err != nil {
		return selector{}, err
	}
	return selector{text: text, path: path, singular: path.Query().Singular() != nil, large: new(sync.Mutex)}, nil
}

// pick returns what s finds in v. A path that can match several nodes gives a
// list, unless one value is wanted and one is found.
func (s *selector) pick(v event.Value, wantOne bool) (event.Value, error) {
	text := v.String()
	if len(text) > maxSelectedBytes {
		return event.Value{}, fmt.Errorf("cannot read a value of more than %d bytes", maxSelectedBytes)
	}
	if len(text) > largeValue {
		s.large.Lock()
		defer s.large.Unlock()
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var document any
	if err := decoder.Decode(&document); err != nil {
		return event.Value{}, err
	}
	nodes, err := follow(s.path.Query(), document)
	if err != nil {
		return event.Value{}, err
	}
	if wantOne = wantOne || s.singular; wantOne && len(nodes) == 0 {
		return event.Value{}, errNoMatch
	}
	found := make([]string, len(nodes))
	var size int
	for i, node := range nodes {
		encoded, err := json.Marshal(node)
		if err != nil {
			return event.Value{}, err
		}
		// Nodes may hold one another, so that the list outgrows the value.
		if found[i], size = string(encoded), size+len(encoded); size > event.MaxSize {
			return event.Value{}, fmt.Errorf("finds more than %d bytes", event.MaxSize)
		}
	}
	if wantOne && len(found) == 1 {
		return event.OfJSON(found[0])
	}
	return event.OfJSON("[" + strings.Join(found, ",") + "]")
}
