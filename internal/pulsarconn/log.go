package pulsarconn

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/apache/pulsar-client-go/pulsar/log"

	"github.com/tocsin/tocsin/internal/redact"
)

// A logger takes the client's messages to slog. The client's own adapter will not
// do: its debug messages and fields hold payloads and properties, and what it calls
// information is every step of every connection.
type logger struct {
	out     *slog.Logger
	secrets *redact.Secrets
	// trouble is the latest warning. Why a handshake failed is told only to the log.
	trouble *atomic.Pointer[string]
	// quiet is set once the client is being closed, which it would warn about.
	quiet *atomic.Bool
	cause error
}

func (l logger) SubLogger(log.Fields) log.Logger { return l }
func (l logger) WithFields(log.Fields) log.Entry { return l }
func (l logger) WithField(string, any) log.Entry { return l }

func (l logger) WithError(err error) log.Entry {
	l.cause = err
	return l
}

func (logger) Debug(...any)                        {}
func (logger) Debugf(string, ...any)               {}
func (l logger) Info(args ...any)                  { l.write(slog.LevelDebug, fmt.Sprint(args...)) }
func (l logger) Infof(format string, args ...any)  { l.Info(fmt.Sprintf(format, args...)) }
func (l logger) Warn(args ...any)                  { l.write(slog.LevelWarn, fmt.Sprint(args...)) }
func (l logger) Warnf(format string, args ...any)  { l.Warn(fmt.Sprintf(format, args...)) }
func (l logger) Error(args ...any)                 { l.Warn(args...) }
func (l logger) Errorf(format string, args ...any) { l.Warnf(format, args...) }

func (l logger) write(level slog.Level, text string) {
	if l.quiet.Load() {
		return
	}
	if l.cause != nil {
		text += ": " + l.cause.Error()
	}
	text = l.secrets.Remove(text)
	message := "pulsar client"
	if level == slog.LevelWarn {
		message = "pulsar client is in trouble"
		l.trouble.Store(&text)
	}
	l.out.Log(context.Background(), level, message, "detail", text)
}
