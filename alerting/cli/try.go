package cli

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting"
	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/store/memory"
	"github.com/tocsin/tocsin/condition"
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
		files, events := args[:len(args)-1], args[len(args)-1]
		job, err := loader.load(files)
		if err != nil && len(files) == 0 {
			return misuse{fmt.Errorf("%w; try takes the job's files and then a file of events", err)}
		} else if err != nil {
			return err
		}
		printWarnings(cmd, job)
		t, err := newTrier(cmd, job, *from, *ignoreExpiry)
		if err != nil {
			return misuse{err}
		}
		if err := eachEvent(cmd.Context(), events, t.try); err != nil {
			return err
		}
		if _, err := t.print("what comes due", t.rehearsal.Wait(wait)); err != nil {
			return err
		}
		if _, err := t.print("what is still held at the end", t.rehearsal.End()); err != nil {
			return err
		}
		if t.outcomes == 0 {
			cmd.PrintErrf("no rule matches: %s holds %s\n", events, count(t.events, "event"))
		}
		if left, ok := t.rehearsal.NextDue(); ok {
			due := (wait + left + time.Millisecond - 1).Truncate(time.Millisecond)
			cmd.PrintErrf("the statements have a timer or a window that is due %v after the events; --wait %[1]v shows what it brings\n", due)
		}
		if t.unreadable > 0 {
			return fmt.Errorf("%s: %s could not be read", events, count(t.unreadable, "event"))
		}
		return nil
	}
	return cmd
}

type trier struct {
	cmd       *cobra.Command
	rehearsal *alerting.Rehearsal
	// streams are those to put each event in.
	streams []string
	// typed are those that an event can choose, by its field type.
	typed   []string
	derived map[string]bool

	events, outcomes, unreadable int
}

func newTrier(cmd *cobra.Command, job *config.Job, from string, ignoreExpiry bool) (*trier, error) {
	sources := slices.Sorted(maps.Keys(job.Config.Sources))
	t := &trier{cmd: cmd, derived: map[string]bool{}}
	if from != "" {
		if sources = job.SourcesNamed(from); sources == nil {
			if !slices.ContainsFunc(job.Reads, func(e config.Endpoint) bool { return slices.Contains(job.StreamsOf(e.Name), from) }) {
				return nil, fmt.Errorf("--from: no rule reads a source or stream named %q", from)
			}
			t.streams = []string{from}
		}
	}
	for _, s := range job.Config.Streams {
		t.derived[s.Name] = true
	}
	for _, name := range sources {
		streams := job.StreamsOf(name)
		if _, routes := job.Config.Sources[name].(source.Router); routes {
			t.typed, streams = append(t.typed, streams...), preferInputs(streams, job.Config.Statements)
		}
		for _, stream := range streams {
			if !slices.Contains(t.streams, stream) {
				t.streams = append(t.streams, stream)
			}
		}
	}
	if t.streams == nil { // so that unreadable events are still told of
		t.streams = []string{""}
	}
	cfg := job.Config
	cfg.Store, cfg.Logger = memory.New(), slog.New(slog.DiscardHandler)
	if ignoreExpiry {
		cfg.Rules = slices.Clone(cfg.Rules)
		for i := range cfg.Rules {
			cfg.Rules[i].Expire = nil
		}
	}
	engine, err := alerting.New(cfg)
	if err != nil {
		return nil, err
	}
	t.rehearsal = engine.Rehearse()
	return t, nil
}

// preferInputs leaves out the streams that statements fill, unless that is all of them.
func preferInputs(streams []string, program condition.Program) []string {
	inputs := slices.DeleteFunc(slices.Clone(streams), func(name string) bool { return program != nil && slices.Contains(program.Outputs(), name) })
	if len(inputs) == 0 {
		return streams
	}
	return inputs
}

func (t *trier) streamsOf(m source.Message) []string {
	var entity struct {
		Type string `json:"type"`
	}
	if t.typed != nil && json.Unmarshal(m.Data, &entity) == nil && slices.Contains(t.typed, entity.Type) {
		return []string{entity.Type}
	}
	return t.streams
}

func (t *trier) try(number int, m source.Message) error {
	t.events++
	for _, m.Stream = range t.streamsOf(m) {
		if readable, err := t.print(fmt.Sprint("event ", number), t.rehearsal.Try(m)); !readable || err != nil {
			return err
		}
	}
	return nil
}

func (t *trier) print(subject string, trials []alerting.Trial) (readable bool, err error) {
	for _, trial := range trials {
		t.outcomes++
		switch {
		case trial.Err != nil && trial.Rule == "":
			t.cmd.PrintErrf("%s would be a dead letter: %v\n", subject, trial.Err)
			t.unreadable++
			return false, nil
		case trial.Err != nil && trial.To == "" && t.derived[trial.Rule]: // the error names the stream
			t.cmd.PrintErrf("%s would be a dead letter: %v\n", subject, trial.Err)
		case trial.Err != nil && trial.To == "" && trial.Rule == alerting.StatementsRule:
			t.cmd.PrintErrf("%s fails in the statements: %v\n", subject, trial.Err)
		case trial.Err != nil:
			t.cmd.PrintErrf("%s would be a dead letter of rule %s: %v\n", subject, trial.Rule, trial.Err)
		case trial.Withheld != "":
			t.cmd.PrintErrln(subject, whyWithheld(trial))
		default:
			if err := writeJSONLine(t.cmd.OutOrStdout(), lineOf(trial)); err != nil {
				return true, err
			}
		}
	}
	return true, nil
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
