package logs

import (
	"errors"
	"log/slog"
	"strings"
)

// A Level is a [slog.Level] by the names that jobs and the command line give it.
type Level slog.Level

// UnmarshalText reads a name in any letter case.
func (l *Level) UnmarshalText(name []byte) error {
	switch strings.ToUpper(strings.TrimSpace(string(name))) {
	case "DEBUG":
		*l = Level(slog.LevelDebug)
	case "INFO":
		*l = Level(slog.LevelInfo)
	case "WARN", "WARNING":
		*l = Level(slog.LevelWarn)
	case "ERROR":
		*l = Level(slog.LevelError)
	case "FATAL": // nothing but the error that ends the runner
		*l = Level(slog.LevelError + 4)
	default:
		return errors.New("must be one of FATAL, ERROR, WARN, INFO and DEBUG")
	}
	return nil
}
