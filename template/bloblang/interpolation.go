package bloblang

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/dsl"
	"github.com/tocsin/tocsin/internal/expr"
	"github.com/tocsin/tocsin/template"
)

const opener, escapedOpener = "${!", "${{!"

// A purpose says where a query's result goes, which changes a few methods.
type purpose uint8

const (
	forText purpose = iota
	forKey          // null may not pass as the text "null"
	forURL          // the result is escaped afterwards
	forList         // as for a key, and an array stays one
)

// Interpolation returns the template of text with ${! queries } in it. A value that
// is null or missing is written as "null". A mistake in src is an [*Error].
// The template is a [template.Lister].
func Interpolation(src string) (template.Templater, error) {
	text, err := interpolation(src, forText)
	if err != nil {
		return nil, err
	}
	return &listable{text, sync.OnceValues(func() (template.Lister, error) {
		parts, _ := split(src, forList) // it has been split before
		return template.ListOf(parts)
	})}, nil
}

// A listable template compiles its list when first asked, which few ever are.
type listable struct {
	*named
	list func() (template.Lister, error)
}

func (t *listable) Items(e *event.Event) ([]string, error) {
	list, err := t.list()
	if err != nil {
		return nil, err
	}
	return list.Items(e)
}

// Key is like [Interpolation], but reports [template.ErrMissing] if a value is null
// or missing, so that the events that lack a key do not all share one.
func Key(src string) (template.Templater, error) {
	key, err := interpolation(src, forKey)
	if err != nil {
		return nil, err
	}
	return key, nil
}

// IsConstant reports whether an interpolation is the same for every event: it has
// no query, or only those that are known at once. One with a mistake is not.
func IsConstant(src string) bool {
	for at := 0; ; {
		skipped := strings.Index(src[at:], opener)
		if skipped < 0 {
			return true
		}
		at += skipped + len(opener)
		p := newParser(src, at, forKey)
		query := p.enclosed("}")
		if _, err := p.finish(query); err != nil || !query.IsConstant() {
			return false
		}
		at = p.at
	}
}

// URL is like [Key], but confines and escapes values as [template.URL] does.
// One that passes through escape_url_query() is still escaped only once.
func URL(src string) (template.Templater, error) {
	parts, err := split(src, forURL)
	if err != nil {
		return nil, err
	}
	first, last := &parts[0], &parts[len(parts)-1]
	first.Text = strings.TrimLeftFunc(first.Text, unicode.IsSpace)
	last.Text = strings.TrimRightFunc(last.Text, unicode.IsSpace)
	return template.URLOf(src, parts)
}

func interpolation(src string, use purpose) (*named, error) {
	parts, err := split(src, use)
	if err != nil {
		return nil, err
	}
	return &named{source: src, Func: func(dst []byte, e *event.Event) ([]byte, error) {
		out := dst
		for _, part := range parts {
			if part.Value == nil {
				out = append(out, part.Text...)
				continue
			}
			v, err := part.Value(e)
			if err != nil {
				return dst, fmt.Errorf("%s: %w", part.Text, err)
			}
			if out = v.AppendText(out); len(out)-len(dst) > event.MaxSize {
				return dst, errTooLarge
			}
		}
		return out, nil
	}}, nil
}

// split cuts src into parts. The first and the last are literal, though perhaps empty.
func split(src string, use purpose) ([]template.Part, error) {
	var parts []template.Part
	var literal strings.Builder
	for at := 0; at < len(src); {
		var err error
		switch rest := src[at:]; {
		case len(src) > dsl.MaxLength:
			err = tooLong(src)
		case strings.HasPrefix(rest, escapedOpener):
			inside, _, closed := strings.Cut(rest[len(escapedOpener):], "}}")
			if !closed {
				err = expr.Errorf(at, `%q is not closed by "}}"`, escapedOpener)
				break
			}
			literal.WriteString(opener + inside + "}")
			at += len(escapedOpener) + len(inside) + len("}}")
		case strings.HasPrefix(rest, opener):
			queryUse := use
			if use == forURL && parts == nil && strings.TrimSpace(src[:at]) == "" {
				queryUse = forKey // a URL's base is not escaped
			}
			var part template.Part
			if part, err = queryAt(src, at, queryUse); err == nil {
				parts = append(parts, template.Part{Text: literal.String()}, part)
				literal.Reset()
				at += len(part.Text)
			}
		default:
			literal.WriteByte(src[at])
			at++
		}
		if err != nil {
			return nil, locateMasked(src, at, err)
		}
	}
	return append(parts, template.Part{Text: literal.String()}), nil
}

// queryAt compiles the ${! query } that starts at the given offset.
func queryAt(src string, start int, use purpose) (part template.Part, err error) {
	compile := func() (*program, error) {
		p := newParser(src, start+len(opener), use)
		compiled, err := p.finish(p.interpolated())
		if err == nil {
			compiled.source = src[start:p.at]
		}
		return compiled, err
	}
	programs, err := newPool(compile)
	if err != nil {
		return part, err
	}
	first := programs.get()
	defer programs.put(first)
	return template.Part{Text: first.source, Value: func(e *event.Event) (event.Value, error) {
		p := programs.get()
		v, err := p.run(e)
		programs.put(p)
		if use != forText && errors.Is(err, errNull) {
			return v, template.ErrMissing
		}
		return v, err
	}}, nil
}

// interpolated reads a query and its closing brace, and makes text of the result.
func (p *parser) interpolated() *expr.Node {
	f, query, use := p.frame, p.enclosed("}"), p.use
	return enclosure("${!}", query.Offset, 0, func(*event.Event) (event.Value, error) {
		v, err := f.optional(query)
		if err == nil && use != forText && v.IsNull() {
			err = errNull
		}
		if err == nil && use == forList && v.Kind() == event.Array {
			return event.OfJSON(f.textOf(v))
		}
		return event.OfString(f.textOf(v)), err
	}, query)
}

// locateMasked shows only the query that begins at start. The text around it may hold a secret.
func locateMasked(src string, start int, err error) error {
	mistake, ok := errors.AsType[*expr.Error](err)
	if !ok {
		return err
	}
	mask := func(r rune) rune {
		if r == '\n' {
			return r
		}
		return '*'
	}
	start = min(start, mistake.Offset)
	end := mistake.Offset + strings.IndexByte(src[mistake.Offset:], '}') + 1
	before := strings.Map(mask, src[:start])
	shifted := expr.Errorf(len(before)+mistake.Offset-start, "%s", mistake.Cause)
	return dsl.Locate("interpolation", before+src[start:end]+strings.Map(mask, src[end:]), shifted)
}
