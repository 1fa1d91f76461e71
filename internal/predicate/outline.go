package predicate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/tocsin/tocsin/event"
)

// Bounds on the search for a near path, which keep it quick in a huge event.
const (
	mostPlaces   = 2000
	mostElements = 3 // of each array
	longestPath  = 256
)

// An outline is the paths that an event has, the shallowest first.
type outline struct {
	data   []byte
	places []place
	hints  map[string]string // by the path that is missing
}

// A place is a value in an event, or in JSON that one of its strings holds.
type place struct {
	// Path is as a condition would write it. Folded is its keys in lower case,
	// between dots, and leaf is the last of them.
	path, folded, leaf string
	value              event.Value
	// inside is the path of the string that holds it, if one does.
	inside string
}

func (x *Explainer) outlineOf(e *event.Event) *outline {
	if o, data := x.outline, e.Data(); o == nil || len(o.data) != len(data) || len(data) > 0 && &o.data[0] != &data[0] {
		x.outline = newOutline(e)
	}
	return x.outline
}

func newOutline(e *event.Event) *outline {
	places := []place{{value: e.Get(event.Path{})}}
	for i := 0; i < len(places); i++ {
		parent := places[i]
		if text := parent.value; text.Kind() == event.String && strings.IndexAny(strings.TrimSpace(text.Text()), "{[") == 0 {
			parent.value, _ = event.OfJSON(text.Text()) // other text has no children
			parent.inside = cmp.Or(parent.inside, parent.path, "the event")
		}
		n := 0
		for key, value := range e.Children(parent.value) {
			if len(places) > mostPlaces || parent.value.Kind() == event.Array && n == mostElements {
				break
			}
			if len(parent.path)+len(key) <= longestPath {
				places = append(places, parent.child(key, n, value))
			}
			n++
		}
	}
	return &outline{data: e.Data(), places: places[1:], hints: map[string]string{}}
}

var plainKey = regexp.MustCompile(`^[\pL_@$][\pL\pN_@$]*(\.[\pL\pN_@$]+)*$`)

func (p place) child(key string, index int, value event.Value) place {
	child := place{path: p.path + "[" + strconv.Itoa(index) + "]", folded: p.folded, value: value, inside: p.inside}
	if p.value.Kind() == event.Array {
		return child
	}
	switch {
	case !plainKey.MatchString(key):
		child.path = cmp.Or(p.path, ".") + "[" + strconv.Quote(key) + "]"
	case p.path == "":
		child.path = key
	default:
		child.path = p.path + "." + key
	}
	child.folded = strings.TrimPrefix(p.folded+"."+strings.ToLower(key), ".")
	child.leaf = leafOf(child.folded)
	return child
}

func leafOf(folded string) string { return folded[strings.LastIndexByte(folded, '.')+1:] }

// hint says what the event has in place of a path that it lacks, if anything is near.
func (o *outline) hint(missing event.Path) string {
	hint, known := o.hints[missing.String()]
	if !known {
		hint = o.search(missing)
		o.hints[missing.String()] = hint
	}
	return hint
}

func (o *outline) search(missing event.Path) string {
	folded := strings.ToLower(strings.Join(slices.Collect(missing.Keys()), "."))
	if folded == "" || len(folded) > longestPath {
		return ""
	}
	switch p, found := o.nearest(folded, missing.String()); {
	case !found:
		return o.deadEnd(missing)
	case p.inside != "":
		return fmt.Sprintf("%s is missing, as %s is text that holds JSON, and a path does not look inside text", missing, p.inside)
	case strings.EqualFold(p.path, missing.String()):
		return fmt.Sprintf("%s is missing, but the event has %s; letter case counts", missing, p.path)
	default:
		return fmt.Sprintf("%s is missing, but the event has %s", missing, p.path)
	}
}

// nearest prefers the same keys, then a slip of the finger, then the same last key elsewhere.
func (o *outline) nearest(folded, written string) (best place, found bool) {
	const elsewhere, far = 3, 5
	leaf, least := leafOf(folded), far
	for _, p := range o.places {
		distance := far
		switch {
		case p.leaf == "":
		case p.folded == folded && isBeyond(written, p.path):
			return place{}, false // it is the index that finds nothing
		case p.folded == folded:
			distance = 0
		case p.leaf == leaf && isSlip(folded, p.folded), p.folded[:len(p.folded)-len(p.leaf)] == folded[:len(folded)-len(leaf)] && isSlip(leaf, p.leaf):
			distance = levenshtein.ComputeDistance(folded, p.folded)
		case strings.HasSuffix(p.folded, "."+folded) || strings.HasSuffix(folded, "."+p.folded):
			distance = elsewhere
		case p.leaf == leaf:
			distance = elsewhere + 1
		}
		if distance < least {
			best, least = p, distance
		}
	}
	return best, least < far
}

// isSlip reports whether one text is near enough to another to be a mistyping of it.
// Names that differ only in their digits, as sensor1 and sensor2, are meant to.
func isSlip(a, b string) bool {
	allowed := min(2, max(len(a), len(b))/3)
	if len(a) > len(b)+allowed || len(b) > len(a)+allowed || strings.TrimRight(a, "0123456789") == strings.TrimRight(b, "0123456789") {
		return false
	}
	distance := levenshtein.ComputeDistance(a, b)
	return distance <= allowed || distance == 2 && isSwap(a, b)
}

func isSwap(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}

// isBeyond reports whether a path goes on from another.
func isBeyond(path, start string) bool {
	rest, ok := strings.CutPrefix(path, start)
	return ok && strings.IndexAny(rest, ".[") == 0
}

// deadEnd names the value on the way to a missing path that cannot lead there.
func (o *outline) deadEnd(missing event.Path) string {
	for _, p := range slices.Backward(o.places) {
		switch {
		case p.inside != "" || !isBeyond(missing.String(), p.path):
		case p.value.Kind() == event.Object:
			return ""
		case p.value.Kind() == event.Array:
			return fmt.Sprintf("%s is missing, as %s is a list of %d", missing, p.path, p.value.Len())
		default:
			return fmt.Sprintf("%s is missing, as %s", missing, operand{p.path, p.value}.is())
		}
	}
	return ""
}
