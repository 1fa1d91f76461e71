package bam

import (
	"slices"
	"strings"

	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/template/formatter"
)

// addFormatter makes a rule of an <eventFormatter>.
func (t *tenant) addFormatter(n *document.Node) {
	name, from, to := t.need(n, "name"), n.Get("from"), n.Get("to")
	if from == nil || to == nil {
		t.report(n.Errorf("needs <from> and <to>"))
		return
	}
	s := t.find(from, "streamName")
	if s == nil {
		return
	}
	reads := t.prefix + s.id
	if s.exported {
		reads = t.identifier(from.Place, s.id)
	}
	var names []string
	fields := document.NewList(s.at, "fields")
	for _, f := range s.fields {
		names, fields.Children = append(names, f.Key), append(fields.Children, literal(f.Place, "", f.Key))
	}
	var recipients, subject *document.Node
	adaptor := strings.ToLower(t.need(to, "eventAdaptorType"))
	switch adaptor {
	case "email":
		recipients = t.argument(to, "email.address", names)
		if written := t.argument(to, "email.subject", names); written != nil {
			// Or one null value would take the whole subject with it.
			subject = literal(written.Place, "subject", asTemplate(written.Text, " ?? ''"))
		}
		t.addSink(t.Email, t.variables("email", "SMTP_", "host", "from"))
	case "sms":
		recipients = t.argument(to, "sms.no", names)
		t.addSink(t.SMS, document.NewMap(t.at, "sms", t.variables("smpp", "SMPP_", "address", "system_id", "password")))
	default:
		t.report(to.Errorf("the adaptor type %q is not supported; email and sms are", adaptor))
	}
	body := document.NewMap(n.Place, "template", document.NewMap(n.Place, "formatter", fields, t.text(n.Get("mapping"))))
	send := document.NewList(to.Place, "send")
	for _, recipient := range splitRecipients(recipients.Value()) {
		send.Children = append(send.Children, document.NewMap(to.Place, "",
			literal(to.Place, "name", recipient), document.NewText(to.Place, "to", adaptor),
			document.NewMap(to.Place, "args", literal(recipients.Place, "to", asTemplate(recipient, "")), subject), body,
		))
	}
	t.rules = append(t.rules, document.NewMap(n.Place, "", literal(n.Place, "name", t.prefix+name), literal(from.Place, "from", reads), send))
}

// argument returns a property of <to>, in which {{name}} must be one of the fields.
func (t *tenant) argument(to *document.Node, name string, fields []string) *document.Node {
	value := property(to, name)
	if value == nil {
		t.report(to.Errorf("needs the property %s", name))
		return nil
	}
	_, err := formatter.New(formatter.Config{Fields: fields, Text: value.Text})
	t.report(value.Locate(err))
	return value
}

// text returns nil for the default layout.
func (t *tenant) text(mapping *document.Node) *document.Node {
	inline := mapping.Get("inline").Get(textKey)
	switch kind := mapping.Get("type").Value(); {
	case mapping == nil:
	case !strings.EqualFold(kind, "text"):
		t.report(mapping.Errorf("the mapping type %q is not supported; text is", kind))
	case strings.EqualFold(mapping.Get("customMapping").Value(), "disable"):
	case mapping.Has("registry"):
		t.report(mapping.Errorf("a registry resource cannot be read; put its text in <inline>"))
	case inline != nil:
		return literal(inline.Place, "text", inline.Text)
	}
	return nil
}

// addSink adds one that all formatters of a type share.
func (j *job) addSink(written, fallback *document.Node) {
	name := fallback.Key
	if written == nil {
		written = fallback
	}
	if !slices.ContainsFunc(j.sinks, func(n *document.Node) bool { return n.Key == name }) {
		j.sinks = append(j.sinks, document.NewMap(written.Place, name, written))
	}
}

// variables returns settings that are each read from the variable of their name.
func (j *job) variables(section, prefix string, keys ...string) *document.Node {
	n := document.NewMap(j.at, section)
	for _, key := range keys {
		n = n.With(document.NewText(n.Need(prefix+strings.ToUpper(key)).Place, key, "${"+prefix+strings.ToUpper(key)+"}"))
	}
	return n
}
