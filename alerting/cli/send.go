package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/stage"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/sink"
	"github.com/tocsin/tocsin/source"
)

func sendCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send [FILE...] --to SINK|--rule RULE [EVENT]",
		Short: "Really send one test notification",
		Long: "Send makes one attempt, prints what it sent with secrets hidden, and says how it went.\n" +
			"With no EVENT, the body says that it is a test. With one, the rule's own templates make it, whatever its condition.\n" +
			"EVENT is a JSON object, a file that holds one, or - for standard input. It opens no store and no source.",
		Example: "  tocsin send tocsin.yaml --to crm\n" +
			`  tocsin send tocsin.yaml --rule disk-full '{"host":"db1","used":97}'`,
	}
	loader := newLoader(registry, cmd)
	var test alerting.TestSend
	cmd.Flags().Func("to", "send to the sink with this `name`", nonEmpty(&test.To))
	cmd.Flags().Func("rule", "send where the rule with this `name` does; --to picks among its sinks", nonEmpty(&test.Rule))
	timeout := time.Minute
	cmd.Flags().Func("timeout", "give up after this `duration` (default 1m)", ageInto(&timeout))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if test.To == "" && test.Rule == "" {
			return misuse{errors.New("say where to send, with --to SINK or --rule RULE")}
		}
		files, event := splitEvent(args)
		job, err := loader.load(files)
		if err != nil {
			return err
		}
		printWarnings(cmd, job)
		if event != "" {
			if test.Event, err = readOneEvent(cmd.Context(), event); err != nil {
				return misuse{err}
			}
		}
		engine, err := stage.Engine(job.Config)
		if err != nil {
			return misuse{err}
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		attempts, err := engine.SendTest(ctx, test)
		if err != nil {
			return misuse{err}
		}
		return errors.Join(printAttempts(cmd, test, attempts), closeSinks(job.Config.Sinks))
	}
	return cmd
}

// splitEvent takes the last argument for the event, unless it has to be a job's file.
func splitEvent(args []string) (files []string, event string) {
	if len(args) == 0 {
		return nil, ""
	}
	files, event = args[:len(args)-1], args[len(args)-1]
	isFile := len(files) == 0 || slices.Contains([]string{".yaml", ".yml", ".xml"}, strings.ToLower(filepath.Ext(event)))
	if isFile && event != "-" && !isInlineEvent(event) {
		return args, ""
	}
	return files, event
}

func isInlineEvent(arg string) bool { return strings.HasPrefix(strings.TrimSpace(arg), "{") }

func readOneEvent(ctx context.Context, arg string) (data []byte, err error) {
	if isInlineEvent(arg) {
		return []byte(arg), nil
	}
	err = stage.EachEvent(ctx, arg, func(number int, m source.Message) error {
		if data = m.Data; number > 1 {
			return fmt.Errorf("%s holds more than one event, and send takes one", arg)
		}
		return m.Err
	})
	if err == nil && data == nil {
		err = fmt.Errorf("%s holds no event", arg)
	}
	return data, err
}

func printAttempts(cmd *cobra.Command, test alerting.TestSend, attempts []alerting.TestAttempt) error {
	failed := 0
	for _, a := range attempts {
		n := a.Shown()
		if a.Tried {
			if err := writeJSONLine(cmd.OutOrStdout(), lineOf(a.Rule, a.To, n)); err != nil {
				return err
			}
		}
		if a.Err != nil {
			failed++
		}
		cmd.PrintErrln(printable(strings.TrimSpace(a.To+" "+n.Recipient) + ": " + howItWent(a)))
	}
	switch untried := slices.ContainsFunc(attempts, func(a alerting.TestAttempt) bool { return !a.Tried }); {
	case untried && test.Rule == "":
		cmd.PrintErrln("if the sink leaves its address or recipients to the rules, name one with --rule")
	case untried && test.Event == nil:
		cmd.PrintErrln("if the rule or the sink needs an event's fields, give an EVENT")
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, prose.Count(len(attempts), "notification"))
	}
	return nil
}

func howItWent(a alerting.TestAttempt) string {
	switch took := a.Took.Round(100 * time.Microsecond); {
	case a.Err == nil:
		return fmt.Sprintf("delivered in %v", took)
	case !a.Tried:
		return fmt.Sprintf("not sent: %v", a.Err)
	case sink.IsPermanent(a.Err):
		return fmt.Sprintf("refused after %v, which would make a dead letter: %v", took, a.Err)
	default:
		return fmt.Sprintf("failed after %v, which would be retried: %v", took, a.Err)
	}
}

func closeSinks(sinks map[string]sink.Sink) error {
	var errs []error
	for _, s := range sinks {
		if closer, ok := s.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	return errors.Join(errs...)
}
