// Package cli is the command line of a runner: run, check, try, convert, dead and silence.
//
// It works from a [config.Registry], so a program that adds its own drivers has
// the same commands for them.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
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
	understood := false
	root := &cobra.Command{
		Use:   "tocsin",
		Short: "Turn events into notifications",
		Long: "Tocsin reads events, matches rules against them and delivers notifications at least once.\n" +
			"A job is one or more files. The top-level keys of each tell its format.",
		PersistentPreRun: func(*cobra.Command, []string) { understood = true },
		SilenceErrors:    true,
		SilenceUsage:     true,
	}
	for _, command := range []func(*config.Registry) *cobra.Command{runCommand, checkCommand, tryCommand, convertCommand, deadCommand, silenceCommand} {
		root.AddCommand(command(registry))
	}
	root.AddCommand(more...)
	if len(os.Args) < 2 {
		fmt.Fprint(os.Stderr, root.UsageString())
		return exitMisuse
	}

	cmd, err := root.ExecuteC()
	switch bad, isMisuse := errors.AsType[misuse](err); {
	case err == nil:
		return exitFine
	case !understood:
		cmd.PrintErrf("tocsin: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitMisuse
	case isMisuse:
		bad.print(cmd)
		return exitMisuse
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
		cmd.PrintErrln(count(len(mistakes), "mistake"))
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
