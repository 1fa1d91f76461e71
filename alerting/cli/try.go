package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/entry"
	"github.com/tocsin/tocsin/alerting/internal/stage"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/source"
)

func tryCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "try [FILE...] EVENTS",
		Short: "Show what a job would send, and send nothing",
		Long: "Try prints a JSON line for each notification that the events would cause, with secrets hidden.\n" +
			"EVENTS is a file of JSON lines or a JSON array, or - for standard input.\n" +
			"It opens no connection and creates no file.",
		Example: "  tocsin try tocsin.yaml events.jsonl\n" +
			`  echo '{"level":"high"}' | tocsin try --from devices tocsin.yaml -`,
		Args: cobra.MinimumNArgs(1),
	}
	loader := newLoader(registry, cmd)
	from := cmd.Flags().String("from", "", "use only the rules of the source, Redis stream or type of entity with this `name`")
	ignoreExpiry := cmd.Flags().Bool("ignore-expiry", false, "treat old events as fresh")
	var wait time.Duration
	cmd.Flags().Func("wait", "let this `duration` pass after the events, at once, to show what timers would send", ageInto(&wait))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job, events, err := loader.loadWithEvents(cmd, args)
		if err != nil {
			return err
		}
		t, err := newTrier(cmd, job, *from, *ignoreExpiry)
		if err != nil {
			return err
		}
		if err := eachEvent(cmd.Context(), events, t.try); err != nil {
			return err
		}
		if err := t.print("what comes due", t.rehearsal.Wait(wait)); err != nil {
			return err
		}
		if err := t.print("what is still held at the end", t.rehearsal.End()); err != nil {
			return err
		}
		for _, caveat := range t.rehearsal.Caveats() {
			cmd.PrintErrln(caveat)
		}
		if t.outcomes == 0 {
			cmd.PrintErrf("no rule matches: %s holds %s\n", events, prose.Count(t.events, "event"))
		}
		if left, ok := t.rehearsal.NextDue(); ok {
			due := (wait + left + time.Millisecond - 1).Truncate(time.Millisecond)
			cmd.PrintErrf("the statements have a timer or a window that is due %v after the events; --wait %[1]v shows what it brings\n", due)
		}
		if t.unreadable > 0 {
			return fmt.Errorf("%s: %s could not be read", events, prose.Count(t.unreadable, "event"))
		}
		return nil
	}
	return cmd
}

// stageJob returns an engine to rehearse with, and the way in for the events, as
// the flags --from and --ignore-expiry ask.
func stageJob(job *config.Job, from string, ignoreExpiry bool) (*alerting.Engine, stage.Entrance, error) {
	entrance, err := stage.JobEntrance(job, from)
	if err != nil {
		return nil, entrance, misuse{fmt.Errorf("--from: %w", err)}
	}
	cfg := job.Config
	if ignoreExpiry {
		cfg = stage.WithoutExpiry(cfg)
	}
	engine, err := stage.Engine(cfg)
	if err != nil {
		return nil, entrance, misuse{err}
	}
	return engine, entrance, nil
}

type trier struct {
	cmd       *cobra.Command
	rehearsal *alerting.Rehearsal
	entrance  stage.Entrance
	derived   map[string]bool

	events, outcomes, unreadable int
}

func newTrier(cmd *cobra.Command, job *config.Job, from string, ignoreExpiry bool) (*trier, error) {
	engine, entrance, err := stageJob(job, from, ignoreExpiry)
	if err != nil {
		return nil, err
	}
	t := &trier{cmd: cmd, rehearsal: engine.Rehearse(), entrance: entrance, derived: map[string]bool{}}
	for _, s := range job.Config.Streams {
		t.derived[s.Name] = true
	}
	return t, nil
}

func (t *trier) try(number int, m source.Message) error {
	t.events++
	return t.print(fmt.Sprint("event ", number), t.entrance.Try(t.rehearsal, m))
}

func (t *trier) print(subject string, trials []alerting.Trial) error {
	for _, trial := range trials {
		t.outcomes++
		switch {
		case errors.As(trial.Err, new(entry.RefusedError)):
			t.cmd.PrintErrf("%s: %v\n", subject, trial.Err)
			t.unreadable++
		case stage.IsUnreadable(trial):
			t.cmd.PrintErrf("%s would be a dead letter: %v\n", subject, trial.Err)
			t.unreadable++
		case trial.Err != nil && trial.To == "" && t.derived[trial.Rule]: // the error names the stream
			t.cmd.PrintErrf("%s would be a dead letter: %v\n", subject, trial.Err)
		case trial.Err != nil && trial.To == "" && trial.Rule == alerting.StatementsRule:
			t.cmd.PrintErrf("%s fails in the statements: %v\n", subject, trial.Err)
		case trial.Err != nil:
			t.cmd.PrintErrf("%s would be a dead letter of rule %s: %v\n", subject, trial.Rule, trial.Err)
		case trial.Withheld != "":
			t.cmd.PrintErrln(subject, whyWithheld(trial))
		default:
			if err := writeJSONLine(t.cmd.OutOrStdout(), lineOf(trial.Rule, trial.To, trial.Shown())); err != nil {
				return err
			}
		}
	}
	return nil
}

func whyWithheld(trial alerting.Trial) string {
	var forRule string
	if trial.Rule != "" {
		forRule = " for rule " + trial.Rule
	}
	switch trial.Withheld {
	case "expired":
		return "has expired" + forRule + "; --ignore-expiry shows what it would have sent"
	case "duplicate":
		return "is dropped as a duplicate" + forRule
	case "throttled":
		return "is throttled" + forRule + ", and counted in a later notification"
	case "digested":
		return "joins a digest" + forRule
	default:
		return "is " + trial.Withheld + forRule
	}
}
