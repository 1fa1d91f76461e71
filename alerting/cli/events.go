package cli

import (
	"context"
	"errors"
	"io/fs"

	"github.com/tocsin/tocsin/alerting/internal/stage"
	"github.com/tocsin/tocsin/source"
)

// eachEvent is [stage.EachEvent] for a file that the command line names.
func eachEvent(ctx context.Context, path string, f func(number int, m source.Message) error) error {
	err := stage.EachEvent(ctx, path, f)
	if errors.Is(err, fs.ErrNotExist) || err != nil && path == "" {
		return misuse{err}
	}
	return err
}
