package source_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"testing"

	"github.com/tocsin/tocsin/source"
)

func TestFatalSurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("opening: %w", source.Fatal(fs.ErrNotExist))
	if !source.IsFatal(err) || !errors.Is(err, fs.ErrNotExist) || err.Error() != "opening: file does not exist" {
		t.Errorf("got %v", err)
	}
	if source.Fatal(nil) != nil || source.IsFatal(nil) || source.IsFatal(fs.ErrNotExist) {
		t.Error("an error that was not marked is fatal")
	}
}

func ExamplePush() {
	ctx, push := context.Background(), source.NewPush()
	defer push.Close()

	// An engine does this, given push as one of its sources.
	go func() {
		dst := make([]source.Message, 1)
		if n, _ := push.Read(ctx, dst); n == 1 {
			fmt.Println("handling", string(dst[0].Data))
			_ = push.Ack(ctx, []source.Result{{Message: dst[0]}})
		}
	}()

	fmt.Println(push.Submit(ctx, []byte(`{"action":"DELETE"}`)))
	fmt.Println(push.Submit(ctx, []byte(`action=DELETE`)))
	// Output:
	// handling {"action":"DELETE"}
	// <nil>
	// invalid JSON at byte 1: found 'a', want a value
}
