package config

import (
	"errors"
	"log/slog"
	"strings"

	"github.com/tocsin/tocsin/alerting/redundancy"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/document"
)

// Redundancy makes a job one of a pair. It is ready for [redundancy.New] once it has a Store.
type Redundancy struct {
	redundancy.Config `yaml:",inline"`
	// Listen is the address at which the primary answers polls.
	Listen string `yaml:"listen,omitempty"`
}

func (b *builder) redundancy(written *document.Node) *Redundancy {
	if written == nil {
		return nil
	}
	pair := new(Redundancy)
	b.report(document.Decode(written, pair))
	b.report(written.Locate(check.Struct(pair.Config)))
	return pair
}

// ParseLogLevel reads a level as a job's log_level names it.
func ParseLogLevel(name string) (slog.Level, error) {
	var level logLevel
	err := level.UnmarshalText([]byte(name))
	return slog.Level(level), err
}

type logLevel slog.Level

func (l *logLevel) UnmarshalText(name []byte) error {
	switch strings.ToUpper(strings.TrimSpace(string(name))) {
	case "DEBUG":
		*l = logLevel(slog.LevelDebug)
	case "INFO":
		*l = logLevel(slog.LevelInfo)
	case "WARN", "WARNING":
		*l = logLevel(slog.LevelWarn)
	case "ERROR":
		*l = logLevel(slog.LevelError)
	case "FATAL": // nothing but the error that ends the runner
		*l = logLevel(slog.LevelError + 4)
	default:
		return errors.New("must be one of FATAL, ERROR, WARN, INFO and DEBUG")
	}
	return nil
}
