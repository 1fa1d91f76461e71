package webhook

import (
	"encoding/json"
	"testing"
)

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{`{"a":1}`, `[{"a":[]}, {}]`, "\uFEFF{}\r\n\r\n\uFEFF{\"é\":1}\n", `[{}, 1, {]`, "{}\n\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		messages, err := split(nil, body)
		if err != nil && messages != nil {
			t.Errorf("got events as well as %v", err)
		}
		for _, m := range messages {
			if !json.Valid(m.Data) || m.Data[0] != '{' {
				t.Errorf("got the event %q", m.Data)
			}
		}
		var elements []json.RawMessage
		if err == nil && json.Unmarshal(body, &elements) == nil && len(elements) != len(messages) {
			t.Errorf("got %d events of %d", len(messages), len(elements))
		}
	})
}
