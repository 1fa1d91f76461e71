package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/operator"
	"github.com/tocsin/tocsin/alerting/silence"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/document"
	"github.com/tocsin/tocsin/internal/prose"
)

// The verbs of the silence command, besides list.
const (
	verbAdd = "add"
	verbEnd = "end"
)

type silenceRequest struct {
	Add silence.Silence
	End []store.ID
}

func silenceCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "silence",
		Short: "Add, list or end silences",
		Long: "A silence drops what rules would notify of, for a time. These commands ask the runner of --data-dir\n" +
			"if it is up. Otherwise they open the store that --data-dir, --store or the job's files name.",
		Example: "  tocsin silence add --when \"site == 'north'\" --for 2h --comment 'pump swap'\n" +
			"  tocsin silence list",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return misuse{errors.New("silence needs one of add, list and end")}
		},
	}
	cmd.AddCommand(addSilenceCommand(registry), listSilencesCommand(registry), endSilencesCommand(registry))
	return cmd
}

func addSilenceCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use: "add [FILE...]", Short: "Add a silence, and print its ID",
		Example: "  tocsin silence add --rule host-down --for 2h --comment 'new switch'\n" +
			"  tocsin silence add --all --from 2027-03-01T22:00:00Z --until 2027-03-02T02:00:00Z",
	}
	loader, flags := newStoreLoader(registry, cmd), cmd.Flags()
	var s silence.Silence
	var span time.Duration
	flags.Func("rule", "silence only the rule with this `name`", nonEmpty(&s.Rule))
	flags.Func("when", "silence only the events that match this `condition`", nonEmpty(&s.When))
	all := flags.Bool("all", false, "allow a silence with no rule or condition")
	flags.Func("from", "begin at this `time`, such as 2027-03-01T22:00:00Z, and not now", timeInto(&s.From))
	flags.Func("until", "end at this `time`", timeInto(&s.Until))
	flags.Func("for", "end after this `duration`, such as 2h or 7d", ageInto(&span))
	flags.StringVar(&s.Comment, "comment", "", "`text` that says why")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		now := time.Now()
		if (span == 0) == s.Until.IsZero() {
			return misuse{errors.New("a silence needs either --for or --until")}
		} else if span > 0 {
			s.Until = cmp.Or(s.From, now).Add(span)
		}
		if s.Rule == "" && s.When == "" && !*all {
			return misuse{errors.New("a silence needs --rule or --when, or --all to silence everything")}
		}
		if err := s.CheckTimes(now); err != nil {
			return misuse{err}
		}
		return submit(cmd, loader, files, request{Verb: verbAdd, Silence: &silenceRequest{Add: s}})
	}
	return cmd
}

func listSilencesCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{Use: "list [FILE...]", Short: "List the added silences that have not run out", Example: "  tocsin silence list --json"}
	loader := newStoreLoader(registry, cmd)
	asJSON := cmd.Flags().Bool("json", false, "print each as a line of JSON")
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		return submit(cmd, loader, files, request{Verb: verbList, JSON: *asJSON, Silence: &silenceRequest{}})
	}
	return cmd
}

func endSilencesCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use: "end ID... [FILE...]", Short: "End silences now",
		Example: "  id=$(tocsin silence add --all --for 1h)\n  tocsin silence end \"$id\"",
	}
	loader := newStoreLoader(registry, cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var req silenceRequest
		files, err := takeIDs(&req.End, "silence", args)
		if err == nil && req.End == nil {
			err = errors.New("end needs the ID of a silence, which list shows")
		}
		if err != nil {
			return misuse{err}
		}
		return submit(cmd, loader, files, request{Verb: verbEnd, Silence: &req})
	}
	return cmd
}

func timeInto(dst *time.Time) func(string) error {
	return func(text string) error {
		return document.Decode(&document.Node{Kind: document.String, Text: text}, dst)
	}
}

func (d *desk) handleSilence(ctx context.Context, req request, out, notes io.Writer) error {
	if req.Verb == verbAdd {
		return d.addSilence(ctx, req.Silence.Add, out, notes)
	}
	if req.Verb == verbEnd {
		return d.endSilences(ctx, req.Silence.End, out)
	}
	stored, err := operator.CurrentSilences(ctx, d.store)
	if err != nil {
		return err
	}
	if len(stored) == 0 {
		fmt.Fprintf(notes, "the store %s has no silence\n", d.storeName())
	}
	if n := len(d.job.Config.Silences); n > 0 {
		fmt.Fprintf(notes, "the job's files have %s, not listed here\n", prose.Count(n, "silence"))
	}
	return printSilences(out, stored, req.JSON)
}

func (d *desk) addSilence(ctx context.Context, s silence.Silence, out, notes io.Writer) error {
	var rules []string
	for _, route := range d.job.Routes {
		rules = append(rules, route.Rule)
	}
	if s.Rule != "" && rules == nil {
		fmt.Fprintln(notes, "warning: --rule is not checked, as there is no runner to ask and no rule was given")
	}
	if err := operator.CheckScope(s, rules, d.job.Config.Functions); err != nil {
		return misuse{fmt.Errorf("--%w", err)}
	}
	id, err := silence.Add(ctx, d.store, s, d.job.Config.Functions)
	if err != nil {
		return err
	}
	fmt.Fprintf(notes, "added a silence until %s to the store %s\n", timeText(s.Until), d.storeName())
	_, err = fmt.Fprintln(out, id)
	return err
}

// endSilences changes nothing if one of the IDs is wrong.
func (d *desk) endSilences(ctx context.Context, ids []store.ID, out io.Writer) error {
	if err := operator.CheckSilences(ctx, d.store, ids...); err != nil {
		return nameStore[operator.MissingSilenceError](d, err)
	}
	if err := silence.End(ctx, d.store, ids...); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "ended %s in the store %s\n", prose.Count(len(ids), "silence"), d.storeName())
	return err
}

func printSilences(w io.Writer, all []silence.Silence, asJSON bool) error {
	type line struct {
		ID string `json:"id"`
		silence.Silence
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, s := range all {
		if asJSON {
			if err := writeJSONLine(w, line{s.ID.String(), s}); err != nil {
				return err
			}
			continue
		}
		if i == 0 {
			fmt.Fprintln(table, "ID\tFROM\tUNTIL\tRULE\tWHEN\tCOMMENT")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			s.ID, timeText(cmp.Or(s.From, s.ID.Time())), timeText(s.Until), cell(s.Rule), cell(s.When), cell(s.Comment))
	}
	return table.Flush()
}
