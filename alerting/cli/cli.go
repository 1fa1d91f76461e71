// Package cli is the command line of a runner: the commands that run, check, try, explain
// and test a job, and those that tend its dead letters and silences.
//
// It works from a [config.Registry], so a program that adds its own drivers has
// the same commands for them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/prose"
)

const (
	exitFine   = 0
	exitFailed = 1
	exitMisuse = 2
)

// Main runs the command that [os.Args] names, which may be one of more, and
// returns the exit status: 0 if all went well, 1 if the command failed, and 2
// for bad usage or configuration.
func Main(registry *config.Registry, more ...*cobra.Command) int {
	understood, out := false, newConsole()
	root := &cobra.Command{
		Use:   program,
		Short: "Turn events into notifications",
		Long: "Tocsin reads events, matches rules against them and delivers notifications at least once.\n" +
			"A job is one or more files. The top-level keys of each tell its format.",
		Example: "  tocsin check tocsin.yaml                 # find every mistake\n" +
			"  tocsin try tocsin.yaml events.jsonl      # see what would be sent\n" +
			"  tocsin explain tocsin.yaml events.jsonl  # see why, or why not\n" +
			"  tocsin run tocsin.yaml                   # deliver, and reload when the file changes\n" +
			"  tocsin dead list                         # see what was given up",
		Version: fullVersion(),
		PersistentPreRun: func(*cobra.Command, []string) {
			understood = true
			if out.open(); registry.RouteLogs != nil {
				registry.RouteLogs(out.log)
			}
		},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, command := range []func(*config.Registry) *cobra.Command{runCommand, checkCommand, tryCommand, explainCommand, testCommand, sendCommand, convertCommand, schemaCommand, deadCommand, silenceCommand} {
		root.AddCommand(command(registry))
	}
	root.AddCommand(more...)
	out.addFlags(root)
	addBuiltIns(root)
	addCompletion(registry, root)
	if len(os.Args) < 2 {
		fmt.Fprint(os.Stderr, root.UsageString())
		return exitMisuse
	}

	cmd, err := root.ExecuteContextC(context.WithValue(context.Background(), consoleKey{}, out))
	switch bad, isMisuse := errors.AsType[misuse](err); {
	case err == nil:
		return exitFine
	case !understood:
		cmd.PrintErrf("tocsin: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitMisuse
	case isMisuse && out.json:
		out.logLast(check.Split(bad.error)...)
		return exitMisuse
	case isMisuse:
		bad.print(cmd)
		return exitMisuse
	case out.json:
		out.logLast(err)
		return exitFailed
	default:
		cmd.PrintErrln("tocsin:", err)
		return exitFailed
	}
}

// A misuse is an error that the user cures by changing a file or an argument.
type misuse struct{ error }

// print starts each mistake with its place, where editors look for one.
func (m misuse) print(cmd *cobra.Command) {
	mistakes := check.Split(m.error)
	for _, mistake := range mistakes {
		if _, hasPlace := errors.AsType[*config.Error](mistake); !hasPlace {
			cmd.PrintErr("tocsin: ")
		}
		cmd.PrintErrln(mistake)
	}
	if len(mistakes) > 1 {
		cmd.PrintErrln(prose.Count(len(mistakes), "mistake"))
	}
}
