package service

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tocsin/tocsin/event"
	"github.com/tocsin/tocsin/sink"
)

// A Message is what a notification has to say, as plain text.
type Message struct {
	Title, Text string
	// Severity is as the body wrote it. See [SeverityOf].
	Severity string
	// Fields are the first of the named values, and Omitted counts the rest.
	Fields  event.Fields
	Omitted int
	// Data is the JSON that Fields were taken from, if any. IsEvent says that it is the whole body.
	Data    event.Value
	IsEvent bool

	Link     Link
	Resolved bool
}

const (
	maxFields = 100
	// maxNesting is how many levels of objects become fields of their own.
	maxNesting = 3
	maxSamples = 5

	alertMember = "@alert"
)

// Read takes n's body as text, as the JSON of a message, or else as an event to describe.
func Read(n sink.Notification) Message {
	m := Message{Resolved: n.Resolved}
	body := event.OfString(string(n.Body))
	if n.ContentType == "" || strings.Contains(strings.ToLower(n.ContentType), "json") {
		if parsed, err := event.OfJSON(body.Text()); err == nil {
			body = parsed
		}
	}
	switch {
	case body.Kind() != event.Object && body.Kind() != event.Array:
		m.Text = body.Text()
	// A bare event has no content type. Whatever its shape, it does not get to set a link.
	case n.ContentType != "" && isMessage(body):
		m.readMessage(body)
	default:
		m.Title, m.IsEvent = n.Rule, true
		m.describe(body)
	}
	if m.Title, m.Text = strings.TrimSpace(m.Title), strings.TrimSpace(m.Text); m.Title == "" && m.Text == "" {
		m.Title = cmp.Or(strings.TrimSpace(n.Rule), "Notification")
	}
	return m
}

func isMessage(body event.Value) bool {
	for name := range body.Members() {
		if !slices.Contains([]string{"text", "title", "severity", "fields", "link"}, name) {
			return false
		}
	}
	return body.Kind() == event.Object
}

func (m *Message) readMessage(body event.Value) {
	m.Title, m.Text, m.Severity = member(body, "title").Text(), member(body, "text").Text(), member(body, "severity").Text()
	if link := strings.TrimSpace(member(body, "link").Text()); link != "" {
		if m.Link = parseLink(link); m.Link == (Link{}) {
			m.add("", "link", event.OfString(link), 0)
		}
	}
	if m.Data = member(body, "fields"); m.Data.Kind() == event.Object {
		m.addMembers("", m.Data, maxNesting)
	} else if !m.Data.IsNull() {
		m.add("", "fields", m.Data, 0)
	}
}

func (m *Message) describe(body event.Value) {
	if m.Data = body; body.Kind() == event.Array {
		m.Text = body.Text()
		return
	}
	shown := []string{alertMember}
	take := func(names ...string) string {
		for _, name := range names {
			if v := member(body, name); v.Kind() == event.String {
				shown = append(shown, name)
				return v.Text()
			}
		}
		return ""
	}
	m.Text, m.Severity = take("text", "message", "summary", "description"), take("severity", "level")

	// What became of the alert goes first, so that a wide event cannot crowd it out.
	alert := member(body, alertMember)
	for _, name := range []string{"status", "key", "count", "held_back", "first_at", "last_at"} {
		if v := member(alert, name); v.Text() != "" && (name != "held_back" || v.Text() != "0") {
			m.add("", strings.ReplaceAll(name, "_", " "), v, 0)
		}
	}
	if by := member(alert, "resolved_by"); !by.IsNull() {
		m.add("", "resolved by", by, 0)
	}
	m.addSamples(member(alert, "samples"))
	for name, v := range body.Members() {
		if !slices.Contains(shown, name) {
			m.add("", name, v, maxNesting-1)
		}
	}
}

func (m *Message) addSamples(samples event.Value) {
	count := 0
	for sample := range samples.Elements() {
		if count++; count > maxSamples {
			m.Omitted++
			continue
		}
		m.add("sample ", strconv.Itoa(count), sample, 0)
	}
}

// add adds v as one field or, if it is an object and levels remain, as one for each member.
func (m *Message) add(prefix, name string, v event.Value, levels int) {
	const longestPrefix = 256 // or a huge key would be copied for each of its members
	switch {
	case len(m.Fields) == maxFields:
		m.Omitted++
	case levels > 0 && v.Kind() == event.Object && len(name) <= longestPrefix && v.Len() > 0:
		m.addMembers(prefix+name+".", v, levels)
	case v.IsNull():
		m.Fields = append(m.Fields, event.Field{Name: prefix + name, Value: "null"})
	default:
		m.Fields = append(m.Fields, event.Field{Name: prefix + name, Value: v.Text()})
	}
}

func (m *Message) addMembers(prefix string, object event.Value, levels int) {
	for name, v := range object.Members() {
		m.add(prefix, name, v, levels-1)
	}
}

// member returns the last member of that name, so that the engine's "@alert" hides an event's own.
func member(object event.Value, name string) (found event.Value) {
	for key, v := range object.Members() {
		if key == name {
			found = v
		}
	}
	return found
}

// Labelled returns m with its state and severity in words, for a service that has no place for them.
func (m Message) Labelled() Message {
	switch {
	case m.Resolved && m.Title == "":
		m.Title = "Resolved"
	case m.Resolved:
		m.Title = "Resolved: " + m.Title
	}
	if m.Severity != "" {
		m.Fields = append(event.Fields{{Name: "severity", Value: m.Severity}}, m.Fields...)
	}
	return m
}
