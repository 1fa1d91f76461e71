package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strconv"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/tocsin/tocsin/alerting/internal/operator"
	"github.com/tocsin/tocsin/alerting/store"
)

// alignedRows is how many rows are held back to align their columns.
const alignedRows = 1000

// printLetters prints letters as they come, and returns how many.
func printLetters(w io.Writer, req request, letters iter.Seq2[store.DeadLetter, error]) (n int, err error) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer func() { err = cmp.Or(err, table.Flush()) }()
	for l, err := range letters {
		switch {
		case err != nil:
		case req.JSON:
			err = writeJSONLine(w, letterLineOf(&l))
		case req.Verb == verbShow:
			err = printInFull(w, &l, n)
		default:
			err = printRow(table, &l, n)
		}
		if err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

func printRow(table *tabwriter.Writer, l *store.DeadLetter, index int) error {
	if index == 0 {
		fmt.Fprintln(table, "ID\tGIVEN UP\tREASON\tRULE\tDESTINATION\tATTEMPTS\tERROR")
	}
	d := &l.Delivery
	_, err := fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%s\n",
		l.ID, timeText(l.ID.Time()), cell(string(l.Reason)), cell(d.Rule), cell(d.Destination), d.Attempts, cell(d.Error))
	if err == nil && (index+1)%alignedRows == 0 {
		err = table.Flush()
	}
	return err
}

func cell(text string) string {
	const widest = 100
	if utf8.RuneCountInString(text) > widest {
		text = fmt.Sprintf("%.*s...", widest, text)
	}
	return cmp.Or(printable(text), "-")
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func printInFull(w io.Writer, l *store.DeadLetter, index int) error {
	d := &l.Delivery
	fields := [][2]string{
		{"id", l.ID.String()}, {"given up", timeText(l.ID.Time())}, {"reason", string(l.Reason)},
		{"error", d.Error}, {"attempts", strconv.Itoa(d.Attempts)},
		{"rule", d.Rule}, {"action", d.Action}, {"destination", d.Destination},
		{"idempotency key", d.IdempotencyKey}, {"order key", d.OrderKey},
		{"source", d.Source}, {"stream", d.Stream}, {"event id", d.EventID}, {"received", timeText(d.Received)},
	}
	for _, h := range d.Headers {
		fields = append(fields, [2]string{"header", h.Name + ": " + h.Value})
	}
	var text []byte
	if index > 0 {
		text = append(text, '\n')
	}
	for _, f := range append(fields, [2]string{"event", string(d.Data)}) {
		if f[1] != "" {
			text = fmt.Appendf(text, "%-17s%s\n", f[0], printable(f[1]))
		}
	}
	_, err := w.Write(text)
	return err
}

type letterLine struct {
	operator.Summary
	// The first of these that can hold the event without loss does.
	Event       json.RawMessage `json:"event,omitempty"`
	EventText   string          `json:"event_text,omitempty"`
	EventBase64 []byte          `json:"event_base64,omitempty"`
}

func letterLineOf(l *store.DeadLetter) letterLine {
	d := &l.Delivery
	line := letterLine{Summary: operator.Summarize(l)}
	switch {
	case !utf8.Valid(d.Data):
		line.EventBase64 = d.Data
	case json.Valid(d.Data):
		line.Event = d.Data
	default:
		line.EventText = string(d.Data)
	}
	return line
}
