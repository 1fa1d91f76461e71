package cli

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/internal/logs"
)

// A console is standard error: the log and, on a terminal, a status line beneath it.
type console struct {
	out      io.Writer
	terminal bool
	log      *slog.Logger
	json     bool
	level    slog.LevelVar
	// chosen says that --log-level was given, which a job's log_level gives way to.
	chosen bool

	mu     sync.Mutex
	status string
}

func newConsole() *console {
	info, err := os.Stderr.Stat()
	return &console{out: os.Stderr, terminal: err == nil && info.Mode()&os.ModeCharDevice != 0 && os.Getenv("TERM") != "dumb"}
}

type consoleKey struct{}

// consoleOf returns the one that [Main] has put in every command's context.
func consoleOf(cmd *cobra.Command) *console { return cmd.Context().Value(consoleKey{}).(*console) }

func (c *console) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Func("log-format", "write the log in this `format`: text or json (default text)", func(format string) error {
		if c.json = format == "json"; !c.json && format != "text" {
			return errors.New("must be text or json")
		}
		return nil
	})
	flags.Func("log-level", "log from this `level` up: debug, info, warn, error or fatal (default the job's log_level, or info)", func(name string) error {
		var level logs.Level
		err := level.UnmarshalText([]byte(name))
		c.level.Set(slog.Level(level))
		c.chosen = true
		return err
	})
}

// open makes the log the process's default too, which drivers and their libraries write to.
func (c *console) open() {
	options := &slog.HandlerOptions{Level: &c.level}
	if c.log = slog.New(slog.NewTextHandler(c, options)); c.json {
		c.log = slog.New(slog.NewJSONHandler(c, options))
	}
	slog.SetDefault(c.log)
}

func (c *console) suggestLevel(level slog.Level) {
	if !c.chosen {
		c.level.Set(level)
	}
}

// logLast logs what ends the program, whatever the level.
func (c *console) logLast(errs ...error) {
	c.level.Set(slog.LevelError)
	for _, err := range errs {
		c.log.Error("cannot go on", "error", err.Error())
	}
}

// Write puts p above the status line.
func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := c.status
	c.draw("")
	defer c.draw(status)
	return c.out.Write(p)
}

// showStatus replaces the status line, which an empty one removes.
func (c *console) showStatus(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draw(line)
}

// draw leaves the cursor at the start of the line, so that standard output writes over it.
func (c *console) draw(line string) {
	if line != c.status {
		fmt.Fprint(c.out, line, strings.Repeat(" ", max(len(c.status)-len(line), 0)), "\r")
		c.status = line
	}
}

func (c *console) hasStatusLine() bool { return c.terminal && !c.json }
