package stage

import (
	"context"
	"errors"
	"io"

	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/file"
)

// EachEvent calls f for every event in the file at path, numbered from 1.
// The path "-" is standard input.
func EachEvent(ctx context.Context, path string, f func(number int, m source.Message) error) error {
	events, err := file.New(file.Config{Path: path})
	if err != nil {
		return err
	}
	defer events.Close()
	batch := make([]source.Message, 64)
	for number := 0; ; {
		n, readErr := events.Read(ctx, batch)
		for _, m := range batch[:n] {
			number++
			if err := f(number, m); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}
