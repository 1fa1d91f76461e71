package cli

import (
	"fmt"
	"maps"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/check"
	"github.com/tocsin/tocsin/internal/prose"
	"github.com/tocsin/tocsin/source"
)

type explainFlags struct {
	from                    string
	rules                   []string
	all, json, ignoreExpiry bool
	wait                    time.Duration
}

func explainCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [FILE...] EVENTS",
		Short: "Show why each event would or would not cause a notification",
		Long: "Explain follows each event through the job: every step and clause with the values that it saw,\n" +
			"then expiry, silences, dedupe and throttling, and the request, with secrets hidden.\n" +
			"EVENTS is a file of JSON lines or a JSON array, or - for standard input.\n" +
			"It remembers earlier events of the file, opens no connection and creates no file.",
		Example: "  tocsin explain tocsin.yaml events.jsonl\n" +
			`  echo '{"level":"high"}' | tocsin explain --rule disk-full tocsin.yaml -`,
		Args: cobra.MinimumNArgs(1),
	}
	var f explainFlags
	loader, flags := newLoader(registry, cmd), cmd.Flags()
	flags.StringArrayVar(&f.rules, "rule", nil, "show only the rule with this `name`; may be repeated")
	flags.BoolVar(&f.all, "all", false, "show every rule, rather than the first matches and the nearest misses")
	flags.BoolVar(&f.json, "json", false, "print a JSON line for each event")
	flags.StringVar(&f.from, "from", "", "put the events in the source, Redis stream or type of entity with this `name`")
	flags.BoolVar(&f.ignoreExpiry, "ignore-expiry", false, "treat old events as fresh")
	flags.Func("wait", "let this `duration` pass after the events, at once, and explain what comes due", ageInto(&f.wait))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		job, events, err := loader.loadWithEvents(cmd, args)
		if err != nil {
			return err
		}
		return f.explain(cmd, job, events)
	}
	return cmd
}

func (f *explainFlags) explain(cmd *cobra.Command, job *config.Job, events string) error {
	engine, entrance, err := stageJob(job, f.from, f.ignoreExpiry)
	if err != nil {
		return err
	}
	opts, err := f.options(engine)
	if err != nil {
		return err
	}
	rehearsal, read, unreadable := engine.Rehearse(), 0, 0
	err = eachEvent(cmd.Context(), events, func(number int, m source.Message) error {
		x := entrance.Explain(rehearsal, m, opts...)
		if read++; x.Error != "" {
			unreadable++
		}
		return f.print(cmd, explanationLine{Event: number, Explanation: x})
	})
	if err == nil && f.wait > 0 {
		err = f.print(cmd, explanationLine{After: f.wait.String(), Explanation: rehearsal.ExplainWait(f.wait, opts...)})
	}
	if err != nil {
		return err
	}
	if left, ok := rehearsal.NextDue(); ok {
		cmd.PrintErrf("the statements have more due later; --wait %v explains it\n", (f.wait + left + time.Millisecond - 1).Truncate(time.Millisecond))
	}
	if read == 0 {
		cmd.PrintErrln(events, "holds no events")
	} else if unreadable > 0 {
		return fmt.Errorf("%s: %s could not be read", events, prose.Count(unreadable, "event"))
	}
	return nil
}

func (f *explainFlags) options(engine *alerting.Engine) ([]alerting.ExplainOption, error) {
	if len(f.rules) == 0 && f.all {
		return []alerting.ExplainOption{alerting.AllRules()}, nil
	} else if len(f.rules) == 0 {
		return nil, nil
	}
	known := map[string]bool{}
	for _, rule := range engine.Status().Rules {
		known[rule.Name] = true
	}
	for _, name := range f.rules {
		if !known[name] {
			return nil, misuse{fmt.Errorf("--rule: no rule that is switched on is named %q%s", name, check.Suggest(name, maps.Keys(known)))}
		}
	}
	return []alerting.ExplainOption{alerting.OnlyRules(f.rules...)}, nil
}

// An explanationLine is about the event of that number, or else the time after them all.
type explanationLine struct {
	Event int    `json:"event,omitempty"`
	After string `json:"after,omitempty"`
	alerting.Explanation
}

func (f *explainFlags) print(cmd *cobra.Command, line explanationLine) (err error) {
	switch out := cmd.OutOrStdout(); {
	case f.json:
		err = writeJSONLine(out, line)
	case line.Event == 1:
		_, err = fmt.Fprint(out, "event 1: ", line.Explanation)
	case line.Event > 1:
		_, err = fmt.Fprintf(out, "\nevent %d: %s", line.Event, line.Explanation)
	default:
		_, err = fmt.Fprintf(out, "\nwithin %s: %s", line.After, line.Explanation)
	}
	return err
}
