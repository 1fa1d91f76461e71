package email

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"mime"
	netmail "net/mail"
	"net/textproto"
	"slices"
	"strings"
	"unicode"

	"github.com/wneessen/go-mail"
	"golang.org/x/net/http/httpguts"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/internal/recipient"
	"github.com/tocsin/tocsin/sink"
)

const (
	argTo, argSubject = recipient.Arg, "subject"

	maxSubject = 500 // characters; the rest is cut
	maxHeader  = 900 // bytes, so that a value with no space to fold at still fits a line
)

// A letter is a notification that has been checked and can be addressed to anyone.
type letter struct {
	key, subject, body string
	contentType        mail.ContentType
	recipients         []string
	headers            event.Fields
}

func (s *Sink) compose(n sink.Notification) (letter, error) {
	for _, arg := range n.Args {
		if arg.Name != argTo && arg.Name != argSubject {
			return letter{}, fmt.Errorf("email: unknown argument %q; want to or subject", arg.Name)
		}
	}
	subject, _ := n.Args.Get(argSubject)
	l := letter{
		key:         n.IdempotencyKey,
		subject:     shorten(cmp.Or(oneLine(subject), oneLine(s.cfg.Subject), oneLine(n.Rule))),
		body:        strings.ToValidUTF8(string(n.Body), "\uFFFD"),
		contentType: mail.TypeTextPlain,
	}
	// Only the body's own type shows that its values were escaped as HTML.
	if mediaType, _, _ := mime.ParseMediaType(n.ContentType); mediaType == string(mail.TypeTextHTML) {
		l.contentType = mail.TypeTextHTML
	}
	var err error
	if l.recipients, err = s.orConfigured(recipient.Parser(bareAddress).All(n)); err != nil {
		return letter{}, err
	}
	l.headers, err = extraHeaders(n.Headers)
	return l, err
}

func extraHeaders(given event.Fields) (event.Fields, error) {
	var headers event.Fields
	for _, h := range given {
		name, value := textproto.CanonicalMIMEHeaderKey(h.Name), oneLine(h.Value)
		switch {
		case name == "Content-Type": // it has chosen the body's template, and so its type
			continue
		case !httpguts.ValidHeaderFieldName(name):
			return nil, fmt.Errorf("email: %.80q cannot be the name of a header", name)
		case isReserved(name):
			return nil, fmt.Errorf("email: the header %s cannot be set; recipients and subject are the arguments to and subject", name)
		case len(name)+len(value) > maxHeader:
			return nil, fmt.Errorf("email: the header %.80s is longer than %d bytes", name, maxHeader)
		case name == "Reply-To":
			address, err := parseAddress(value)
			if err != nil {
				return nil, fmt.Errorf("email: Reply-To: %w", err)
			}
			value = address.String()
		}
		headers = append(headers, event.Field{Name: name, Value: value})
	}
	return headers, nil
}

func isReserved(header string) bool {
	switch header {
	case "From", "Sender", "To", "Cc", "Bcc", "Subject", "Date", "Message-Id", "Mime-Version", "Content-Transfer-Encoding":
		return true
	}
	return strings.HasPrefix(header, "Resent-")
}

func (l letter) message(from *netmail.Address, recipient string) *mail.Msg {
	m := mail.NewMsg(mail.WithNoDefaultUserAgent())
	m.SetAddrHeaderFromMailAddress(mail.HeaderFrom, from)
	m.SetAddrHeaderFromMailAddress(mail.HeaderTo, &netmail.Address{Address: recipient})
	m.SetMessageIDWithValue(l.messageID(from, recipient))
	m.Subject(literal(l.subject))
	m.SetGenHeader("Auto-Submitted", "auto-generated") // no out-of-office replies
	for _, h := range l.headers {
		m.SetGenHeader(mail.Header(h.Name), h.Value)
	}
	m.SetBodyString(l.contentType, l.body)
	return m
}

// messageID is the same for every attempt, so that a mailbox can drop a repeat.
func (l letter) messageID(from *netmail.Address, recipient string) string {
	key := l.key
	if key == "" {
		key = rand.Text()
	}
	sum := sha256.Sum256([]byte(key + "\x00" + recipient))
	_, domain := splitAddress(from.Address)
	return fmt.Sprintf("%x@%s", sum[:16], domain)
}

// oneLine turns each run of spaces, line breaks and control characters into a space.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return r == ' ' || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
	})
	return strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")
}

func shorten(subject string) string {
	if runes := []rune(subject); len(runes) > maxSubject {
		return string(runes[:maxSubject-1]) + "…"
	}
	return subject
}

// literal keeps a reader from decoding text that looks like an RFC 2047 word,
// by encoding it. Package mime encodes only what is not ASCII.
func literal(text string) string {
	if !strings.Contains(text, "=?") {
		return text
	}
	const runesInWord = 11 // of four bytes each, within a word's 75
	var words []string
	for runes := range slices.Chunk([]rune(text), runesInWord) {
		words = append(words, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(runes)))+"?=")
	}
	return strings.Join(words, " ")
}
