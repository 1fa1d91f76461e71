package sourcetest_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/sourcetest"
)

// A queue is a broker in memory. Its fault, if any, is a way to break the contract.
type queue struct {
	fault     string
	ready     chan source.Message
	unsettled map[uint64]source.Message
	published uint64
}

func (q *queue) add(_ context.Context, data []byte) error {
	m := source.Message{ID: strconv.FormatUint(q.published, 10), Data: data, Handle: q.published}
	if q.fault == "repeats IDs" {
		m.ID = "same"
	}
	q.published++
	q.unsettled[m.Handle] = m
	q.ready <- m
	return nil
}

func (q *queue) open() (source.Source, error) {
	q.ready = make(chan source.Message, 64)
	for _, m := range q.unsettled {
		if q.fault == "changes IDs" {
			m.ID += "'"
		}
		q.ready <- m
	}
	return q, nil
}

func (q *queue) Read(ctx context.Context, dst []source.Message) (int, error) {
	select {
	case dst[0] = <-q.ready:
		return 1, nil
	case <-ctx.Done():
		if q.fault == "hides cancellation" {
			return 0, nil
		}
		return 0, ctx.Err()
	}
}

func (q *queue) Ack(_ context.Context, done []source.Result) error {
	for _, r := range done {
		if r.Err == nil && q.fault != "ignores acks" {
			delete(q.unsettled, r.Handle)
		}
	}
	return nil
}

const faultVariable = "SOURCETEST_FAULT"

func TestQueue(t *testing.T) {
	sourcetest.Run(t, func(*testing.T) sourcetest.Fixture {
		q := &queue{fault: os.Getenv(faultVariable), unsettled: map[uint64]source.Message{}}
		return sourcetest.Fixture{Open: q.open, Publish: q.add, Redelivers: true}
	})
}

// A failing suite fails its test, so each runs in a process of its own.
func TestTheSuiteFindsFaults(t *testing.T) {
	for fault, want := range map[string]string{
		"repeats IDs":        "two messages have the ID",
		"changes IDs":        "came again as",
		"hides cancellation": "a cancelled Read returned <nil>",
		"ignores acks":       "want nothing more",
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestQueue$")
		cmd.Env = append(os.Environ(), faultVariable+"="+fault)
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("a source that %s: got %v, want a failure with %q in:\n%s", fault, err, want, out)
		}
	}
}

// Inside a test, sourcetest.Run(t, newFixture) drives a fixture like this one.
func ExampleFixture() {
	q := &queue{unsettled: map[uint64]source.Message{}}
	fixture := sourcetest.Fixture{Open: q.open, Publish: q.add, Redelivers: true}

	ctx, dst := context.Background(), make([]source.Message, 1)
	src, _ := fixture.Open()
	_ = fixture.Publish(ctx, []byte(`{"text":"hello"}`))
	_, _ = src.Read(ctx, dst)
	fmt.Println(dst[0].ID, string(dst[0].Data))

	src, _ = fixture.Open() // a restart, with the message not settled
	_, _ = src.Read(ctx, dst)
	fmt.Println(dst[0].ID, string(dst[0].Data))
	// Output:
	// 0 {"text":"hello"}
	// 0 {"text":"hello"}
}
