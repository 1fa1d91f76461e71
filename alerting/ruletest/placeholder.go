package ruletest

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/tocsin/tocsin/internal/document"
)

var (
	placeholder = regexp.MustCompile(`\$\$\{|\$\{[^}"]*\}?`)
	// Its groups are n, or else the sign, the duration and the format.
	knownPlaceholder = regexp.MustCompile(`^\$\{\s*(?:(n)|now\s*(?:([+-])\s*([^\s|}]+))?\s*(?:\|\s*(unix|unix_ms))?)\s*\}$`)
)

// A pattern is text with placeholders, in parts that each append their share.
type pattern []func(dst []byte, now time.Time, n int) []byte

func parsePattern(text string) (pattern, error) {
	var p pattern
	literal := func(text string) {
		p = append(p, func(dst []byte, _ time.Time, _ int) []byte { return append(dst, text...) })
	}
	done := 0
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		literal(text[done:at[0]])
		written := text[at[0]:at[1]]
		done = at[1]
		switch groups := knownPlaceholder.FindStringSubmatch(written); {
		case written == "$${":
			literal("${")
		case groups == nil:
			return nil, fmt.Errorf("%.40q is not known; write ${now}, ${now - 2h}, ${now | unix}, ${now | unix_ms} or ${n}, or $${ for a plain ${", written)
		case groups[1] != "":
			p = append(p, func(dst []byte, _ time.Time, n int) []byte { return strconv.AppendInt(dst, int64(n), 10) })
		default:
			var shift time.Duration
			if document.Decode(document.NewText(document.Place{}, "", groups[3]), &shift) != nil {
				return nil, fmt.Errorf("%.40q needs a duration with its unit, such as 90s, 1h30m or 7d", written)
			}
			if groups[2] == "-" {
				shift = -shift
			}
			p = append(p, func(dst []byte, now time.Time, _ int) []byte { return appendTime(dst, now.Add(shift), groups[4]) })
		}
	}
	literal(text[done:])
	return p, nil
}

func appendTime(dst []byte, t time.Time, format string) []byte {
	switch format {
	case "unix":
		return strconv.AppendInt(dst, t.Unix(), 10)
	case "unix_ms":
		return strconv.AppendInt(dst, t.UnixMilli(), 10)
	default:
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
}

func (p pattern) fill(now time.Time, n int) []byte {
	var text []byte
	for _, part := range p {
		text = part(text, now, n)
	}
	return text
}

// unquoteNumbers returns n with each text that is one numeric placeholder marked as a
// number, so that its JSON has no quotes around it.
func unquoteNumbers(n *document.Node) *document.Node {
	changed := n.With()
	if groups := knownPlaceholder.FindStringSubmatch(n.Text); groups != nil && groups[1]+groups[4] != "" {
		changed.Kind = document.Number
	}
	for i, child := range n.Children {
		changed.Children[i] = unquoteNumbers(child)
	}
	return changed
}
