package log_test

import (
	"context"
	"log/slog"
	"os"

	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/sink/log"
)

func Example() {
	withoutTime := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}
	s, err := log.New(log.Config{Logger: slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: withoutTime}))})
	if err != nil {
		panic(err)
	}
	_ = s.Send(context.Background(), sink.Notification{Rule: "hot", Body: []byte("two\nlines")})
	// Output: level=INFO msg=notification rule=hot body="two\nlines"
}
