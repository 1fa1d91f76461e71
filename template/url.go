package template

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/tocsin/tocsin/event"
)

// What a value may be in each part of a URL that cannot be escaped.
var (
	schemeText   = regexp.MustCompile(`^[A-Za-z]*$`)
	hostPortText = regexp.MustCompile(`^([\w-][\w.-]*|\[[[:xdigit:]:.]+\])(:\d+)?$`)
	hostText     = regexp.MustCompile(`^([\w-][\w.-]*|\[[[:xdigit:]:.]+\])$`)
	domainText   = regexp.MustCompile(`^[\w-][\w.-]*$`)
	labelText    = regexp.MustCompile(`^[\w-]+$`)
	portText     = regexp.MustCompile(`^\d+$`)
	ipv6Text     = regexp.MustCompile(`^[[:xdigit:]:.]+$`)

	endsInDomain = regexp.MustCompile(`\.[A-Za-z]+$`)
)

// URL returns the template of a URL. A value that is the whole URL, or its
// leading base, is used as it is. Any other is confined to its place: it cannot
// add a path segment, parameter, userinfo or another host. A value that is null
// or missing is an error that wraps [ErrMissing]. No error quotes the URL.
func URL(src string, funcs ...Functions) (Templater, error) {
	pieces, err := split(strings.TrimSpace(src))
	if err != nil {
		return nil, err
	}
	return newBuilder(funcs).url(src, pieces)
}

// A Part is a run of a template that another language has parsed.
type Part struct {
	// Text is literal text or, if there is a Value, its name in errors.
	Text string
	// Value is called concurrently.
	Value func(*event.Event) (event.Value, error)
}

// URLOf is [URL] for a template in another language, whose source is src.
func URLOf(src string, parts []Part) (Templater, error) {
	return newBuilder(nil).url(src, piecesOf(parts))
}

func piecesOf(parts []Part) (pieces []piece) {
	for _, part := range parts {
		if part.Value != nil {
			pieces = append(pieces, piece{kind: foreign, text: part.Text, eval: part.Value})
		} else if part.Text != "" {
			pieces = append(pieces, piece{kind: literal, text: part.Text})
		}
	}
	return pieces
}

func (b *builder) url(src string, pieces []piece) (_ Templater, err error) {
	fixedHost := true
	// The outline's digits can stand in a host, port, path or query.
	text, starts := outline(pieces, '0')
	var layout urlLayout
	if hasBase := len(pieces) > 0 && pieces[0].kind != literal && !strings.HasPrefix(text[1:], "://"); hasBase {
		layout = layoutAfterBase(text)
	} else if layout, err = layoutOf(text); err != nil {
		return nil, err
	}
	for i, p := range pieces {
		if p.kind == literal {
			b.literal(p.text)
			continue
		}
		lastInSegment := i+1 == len(pieces) ||
			pieces[i+1].kind == literal && (i+2 == len(pieces) || strings.ContainsAny(pieces[i+1].text, "/?#"))
		write, err := layout.writer(p, starts[i], lastInSegment)
		if err != nil {
			b.errs = append(b.errs, err)
		}
		b.piece(p, required(p, write))
		fixedHost = fixedHost && !layout.choosesHost(starts[i])
	}
	t, err := b.finish(src)
	if err != nil {
		return nil, err
	}
	return &link{t, fixedHost}, nil
}

type link struct {
	compiled
	fixedHost bool
}

func (t *link) FixedHost() bool { return t.fixedHost }

// A urlLayout says where each part starts in the outline of a URL.
type urlLayout struct {
	text                              string
	hasBase                           bool
	userinfo, host, port, path, query int
}

func layoutOf(text string) (urlLayout, error) {
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok || scheme == "" || !schemeText.MatchString(strings.ReplaceAll(scheme, "0", "")) {
		return urlLayout{}, errors.New("a URL starts with a scheme such as https://, or with a value that has one")
	}
	// The error of url.Parse quotes the URL, and its cause quotes a part.
	if u, err := url.Parse("http://" + rest); err != nil || u.Hostname() == "" {
		return urlLayout{}, errors.New("not a valid URL; check its host, port and % escapes")
	}
	l := urlLayout{text: text, userinfo: len(text) - len(rest)}
	l.path = indexFrom(text, l.userinfo, "/?#")
	l.query = indexFrom(text, l.path, "?#")
	l.host = max(l.userinfo, strings.LastIndexByte(text[:l.path], '@')+1)
	l.port = indexFrom(text[:l.path], max(l.host, strings.LastIndexByte(text[:l.path], ']')), ":")
	return l, nil
}

// layoutAfterBase knows nothing of what comes before the first delimiter.
func layoutAfterBase(text string) urlLayout {
	l := urlLayout{text: text, hasBase: true, path: indexFrom(text, 0, "/?#&")}
	l.query = l.path
	if strings.HasPrefix(text[l.path:], "/") {
		l.query = indexFrom(text, l.path, "?#")
	}
	return l
}

// indexFrom returns the offset of the first of chars at or after from, or the end.
func indexFrom(s string, from int, chars string) int {
	if i := strings.IndexAny(s[from:], chars); i >= 0 {
		return from + i
	}
	return len(s)
}

func (l urlLayout) choosesHost(at int) bool { return at < l.userinfo || l.host <= at && at < l.path }

// writer returns the way to write the value at the given offset.
func (l urlLayout) writer(p piece, at int, lastInSegment bool) (writer, error) {
	switch {
	case at >= l.query, at >= l.path && !lastInSegment:
		return urlEscaper.write, nil
	case at >= l.path:
		return asSegmentEnd(p, l.text[at+1:indexFrom(l.text, at, "/?#")]), nil
	case l.hasBase && at == 0:
		return asBase(p), nil
	case l.hasBase, at+1 == l.path && endsInDomain.MatchString(l.text[l.host:at]):
		return nil, fmt.Errorf("%s would run into the host's name; put a / before it", p.name())
	case at < l.userinfo:
		return confined(p, schemeText, "a scheme"), nil
	case at < l.host:
		return urlEscaper.write, nil
	case at > l.port:
		return confined(p, portText, "a port"), nil
	case at > l.host:
		return confined(p, labelText, "part of a host's name"), nil
	case at+1 == l.path:
		return asHost(confined(p, hostPortText, "a host")), nil
	case at+1 == l.port:
		return asHost(confined(p, hostText, "a host")), nil
	default:
		return confined(p, domainText, "part of a host's name"), nil
	}
}

func asBase(p piece) writer {
	unfit := fmt.Errorf("%s is not a URL with a scheme and a host", p.name())
	return func(dst []byte, v event.Value) ([]byte, error) {
		if v.Kind() != event.String || !strings.Contains(v.Text(), "://") {
			return dst, unfit
		}
		return append(dst, v.Text()...), nil
	}
}

func confined(p piece, allowed *regexp.Regexp, place string) writer {
	unfit := fmt.Errorf("%s cannot be %s in a URL", p.name(), place)
	return func(dst []byte, v event.Value) ([]byte, error) {
		out := v.AppendText(dst)
		if len(out) == len(dst) || !allowed.Match(out[len(dst):]) {
			return dst, unfit
		}
		return out, nil
	}
}

// asHost puts a bare IPv6 address in its brackets.
func asHost(write writer) writer {
	return func(dst []byte, v event.Value) ([]byte, error) {
		if text := v.Text(); strings.Count(text, ":") > 1 && ipv6Text.MatchString(text) {
			return append(append(append(dst, '['), text...), ']'), nil
		}
		return write(dst, v)
	}
}

// asSegmentEnd writes a segment's last value, which suffix follows. Escaping does
// not help a segment that is empty, "." or "..": servers take it for another path.
func asSegmentEnd(p piece, suffix string) writer {
	unfit := fmt.Errorf("%s makes a segment of the URL's path empty, \".\" or \"..\"", p.name())
	onlyDots := strings.Trim(suffix, ".") == ""
	return func(dst []byte, v event.Value) ([]byte, error) {
		dst = urlEscaper.escape(appendText(dst, v), len(dst))
		segment := dst[bytes.LastIndexByte(dst, '/')+1:]
		if onlyDots && len(segment)+len(suffix) <= len("..") && len(bytes.Trim(segment, ".")) == 0 {
			return dst, unfit
		}
		return dst, nil
	}
}
