package discord

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/tocsin/tocsin/internal/service"
)

const (
	maxContent    = 2000
	maxThreadName = 100
	maxEmbeds     = 6000
	// maxInline is the longest value that shares its row with others.
	maxInline = 40
)

type payload struct {
	Content         string          `json:"content,omitempty"`
	Username        string          `json:"username,omitempty"`
	ThreadName      string          `json:"thread_name,omitempty"`
	Embeds          []embed         `json:"embeds,omitempty"`
	AllowedMentions allowedMentions `json:"allowed_mentions"`
}

type embed struct {
	Author      author  `json:"author,omitzero"`
	Title       string  `json:"title,omitempty"`
	Description string  `json:"description,omitempty"`
	Color       int     `json:"color,omitempty"`
	Fields      []field `json:"fields,omitempty"`
}

// An author is the line above the title. It carries the link, as it can say where that leads.
type author struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

type field struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Inline bool   `json:"inline"`
}

type composer struct {
	username string
	forum    bool
	mentions mentions
}

func (c composer) compose(m service.Message) payload {
	notified := c.mentions
	if m = m.Labelled(); m.Resolved {
		notified = nobody()
	}
	p := payload{Content: notified.markup, Username: c.username, AllowedMentions: notified.allowed}
	verbatim := service.Style{Unit: service.Characters}
	if c.forum {
		p.ThreadName = strings.ReplaceAll(verbatim.Fit(cmp.Or(m.Title, m.Text), maxThreadName), "\n", " ")
	}
	style := service.Style{Escape: escape, Unit: service.Characters}
	if m.Title == "" && len(m.Fields) == 0 && m.Link.URL == "" {
		p.Content += style.Fit(m.Text, maxContent-len(p.Content))
		return p
	}

	link := author{Name: verbatim.Fit(m.Link.Label, 256), URL: m.Link.URL}
	m = service.Layout{
		Style: style, Title: 256, Text: 4096, Name: 256, Value: 1024, Fields: 25, Total: maxEmbeds - style.Size(link.Name),
	}.Arrange(m)
	e := embed{Author: link, Title: m.Title, Description: m.Text, Color: color(m)}
	for _, f := range m.Fields {
		e.Fields = append(e.Fields, field{Name: f.Name, Value: f.Value, Inline: len(f.Value) <= maxInline})
	}
	p.Embeds = []embed{e}
	return p
}

func color(m service.Message) int {
	if m.Resolved {
		return 0x2e9e5b
	}
	switch service.SeverityOf(m.Severity) {
	case service.Critical, service.Error:
		return 0xd83c3e
	case service.Warning:
		return 0xf0a020
	case service.Info:
		return 0x3b82f6
	default:
		return 0
	}
}

// escape spares the punctuation that is harmless where it stands, since a push notification shows backslashes.
func escape(before, r rune, after string) string {
	endsWord := after == "" || after[0] == ' '
	switch {
	case r == '@': // a backslash does not stop @everyone
		return "@" + service.Break
	case strings.ContainsRune("\\*_~`|<>[]", r),
		(r == '#' || r == '-') && unicode.IsSpace(before), // headings and lists
		r == '.' && unicode.IsDigit(before) && endsWord,   // numbered lists
		r == ':' && !endsWord,                             // URLs and emoji
		r == '/' && unicode.IsLetter(before):              // invitations, which need no scheme
		return `\` + string(r)
	default:
		return ""
	}
}
