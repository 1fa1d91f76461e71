package mailtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/tocsin/tocsin/internal/redistest"
)

const patience = 30 * time.Second

// A Message is an email as Mailpit decoded it.
type Message struct {
	MessageID, Subject string
	From               mail.Address
	// Bcc has those whom the envelope names and the headers do not.
	To, Cc, Bcc []mail.Address
	// Text has lines that end in \n, and no line break at its end.
	// Mailpit derives it from HTML if the message has only that.
	Text, HTML string
	Header     mail.Header `json:"-"`
}

// Messages returns all that the server has accepted, oldest first.
func (s *Server) Messages() []Message {
	s.t.Helper()
	ids := s.ids()
	messages := make([]Message, len(ids))
	for i, id := range ids {
		m := call[Message](s, http.MethodGet, "message/"+id, "")
		m.Header = call[mail.Header](s, http.MethodGet, "message/"+id+"/headers", "")
		m.Text, m.HTML = unixLines(m.Text), unixLines(m.HTML)
		messages[i] = m
	}
	return messages
}

// Await returns [Server.Messages] once there are at least n.
func (s *Server) Await(n int) []Message {
	s.t.Helper()
	redistest.Eventually(s.t, fmt.Sprintf("%d emails", n), func() bool { return len(s.ids()) >= n })
	return s.Messages()
}

// Refuse answers every recipient with an SMTP code, until mend is called.
func (s *Server) Refuse(code int) (mend func()) {
	s.t.Helper()
	set := func(percent int) {
		call[struct{}](s, http.MethodPut, "chaos", fmt.Sprintf(`{"Recipient":{"ErrorCode":%d,"Probability":%d}}`, code, percent))
	}
	set(100)
	return func() { set(0) }
}

func (s *Server) ids() []string {
	s.t.Helper()
	var ids []string
	for _, m := range call[struct{ Messages []struct{ ID string } }](s, http.MethodGet, "messages?limit=100000", "").Messages {
		ids = append(ids, m.ID)
	}
	slices.Reverse(ids)
	return ids
}

func unixLines(text string) string {
	return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

func call[Reply any](s *Server, method, path, body string) Reply {
	s.t.Helper()
	request, err := http.NewRequest(method, "http://"+s.api+"/api/v1/"+path, strings.NewReader(body))
	s.must(err)
	response, err := s.client.Do(request)
	s.must(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("mailpit: %s %s: %s", method, path, response.Status)
	}
	var reply Reply
	s.must(json.NewDecoder(response.Body).Decode(&reply))
	return reply
}
