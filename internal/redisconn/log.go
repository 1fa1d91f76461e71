package redisconn

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/redis/go-redis/v9"
)

// RouteLogs sends go-redis's own messages to log, at debug level, instead of
// standard error. The failures among them also come back as errors.
//
// go-redis has one logger for the whole process, so this is for a program's main
// to call, and never a driver.
func RouteLogs(log *slog.Logger) { redis.SetLogger(debugLogger{log}) }

type debugLogger struct{ log *slog.Logger }

func (l debugLogger) Printf(ctx context.Context, format string, args ...any) {
	if l.log.Enabled(ctx, slog.LevelDebug) {
		l.log.DebugContext(ctx, "go-redis", "message", withoutArguments(fmt.Sprintf(format, args...)))
	}
}
