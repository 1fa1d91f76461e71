package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/operator"
	"github.com/tocsin/tocsin/alerting/store"
	"github.com/tocsin/tocsin/internal/document"
)

// The verbs of the dead command.
const (
	verbList   = "list"
	verbShow   = "show"
	verbReplay = "replay"
	verbPurge  = "purge"
)

func deadCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dead",
		Short: "List, show, replay or purge dead letters",
		Long: "Dead letters are the deliveries that were given up. These commands ask the runner of --data-dir\n" +
			"if it is up. Otherwise they open the store that --data-dir, --store or the job's files name.",
		Example: "  tocsin dead list --reason refused --newer-than 2h\n" +
			"  tocsin dead replay --rule device-deleted tocsin.yaml\n" +
			"  tocsin dead purge --older-than 7d",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return misuse{errors.New("dead needs one of list, show, replay and purge")}
		},
	}
	cmd.AddCommand(
		verbCommand(registry, verbList, "List dead letters, oldest first, and the store's use",
			"  tocsin dead list\n  tocsin dead list --rule device-deleted --newer-than 2h --json"),
		verbCommand(registry, verbShow, "Show dead letters in full, with their events",
			"  tocsin dead show --reason unreadable --newer-than 1h"),
		verbCommand(registry, verbReplay, "Deliver dead letters again",
			"  tocsin dead replay --destination crm --reason refused\n  tocsin dead replay --reason orphaned --to device-deleted"),
		verbCommand(registry, verbPurge, "Delete dead letters for good",
			"  tocsin dead purge --older-than 7d\n  tocsin dead purge --all --store redis://cache:6379 tocsin.yaml"),
	)
	return cmd
}

func verbCommand(registry *config.Registry, verb, short, example string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " [ID...] [FILE...]", Short: short, Example: example}
	loader, flags := newStoreLoader(registry, cmd), cmd.Flags()
	req, all := request{Verb: verb}, false
	f := &req.Filter
	flags.Func("rule", "only the letters of the rule with this `name`", nonEmpty(&f.Rule))
	flags.Func("destination", "only those for this sink or `host`", nonEmpty(&f.Destination))
	flags.Func("reason", "only those with this `reason`: "+strings.Join(operator.Reasons(), ", "), reasonInto(&f.Reason))
	flags.Func("older-than", "only those given up more than this `duration` ago, such as 7d", ageInto(&f.OlderThan))
	flags.Func("newer-than", "only those given up less than this `duration` ago, such as 90m", ageInto(&f.NewerThan))
	switch verb {
	case verbReplay:
		flags.Func("to", "send to the action, or the actions of the rule, with this `name`", nonEmpty(&req.Replay.To))
		flags.BoolVar(&req.Replay.Force, "force", false, "also replay what a later delivery of the same key has superseded")
	case verbPurge:
		flags.BoolVar(&all, "all", false, "allow a purge with no ID or filter")
	default:
		flags.BoolVar(&req.JSON, "json", false, "print each letter in full as a line of JSON")
	}

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := takeIDs(&f.IDs, "dead letter", args)
		switch {
		case err != nil:
			return misuse{err}
		case verb == verbPurge && !all && operator.PicksAll(*f):
			return misuse{errors.New("purge needs IDs or a filter, or --all to delete every dead letter")}
		case f.NewerThan != 0 && f.OlderThan >= f.NewerThan:
			return misuse{fmt.Errorf("nothing is both older than %v and newer than %v", f.OlderThan, f.NewerThan)}
		}
		return submit(cmd, loader, files, req)
	}
	return cmd
}

// takeIDs puts the arguments that are IDs in ids, and returns the rest.
func takeIDs(ids *[]store.ID, of string, args []string) (files []string, err error) {
	for _, arg := range args {
		if id, err := store.ParseID(arg); err == nil {
			*ids = append(*ids, id)
		} else if _, err := os.Stat(arg); err == nil {
			files = append(files, arg)
		} else {
			return nil, fmt.Errorf("%q is neither a file nor a %s's ID, which is 32 hexadecimal digits", arg, of)
		}
	}
	return files, nil
}

// nonEmpty keeps a script's unset variable from widening a purge.
func nonEmpty(dst *string) func(string) error {
	return func(text string) error {
		if *dst != "" {
			return errors.New("can be given only once")
		}
		if *dst = text; strings.TrimSpace(text) == "" {
			return errors.New("must not be empty")
		}
		return nil
	}
}

func reasonInto(dst *store.Reason) func(string) error {
	return func(text string) error {
		if err := operator.CheckReason(text); err != nil {
			return err
		}
		return nonEmpty((*string)(dst))(text)
	}
}

// ageInto reads a duration as files do, days included.
func ageInto(dst *time.Duration) func(string) error {
	return func(text string) error {
		if err := document.Decode(&document.Node{Kind: document.String, Text: text}, dst); err != nil || *dst <= 0 {
			return errors.New("must be a positive duration with a unit, such as 90m or 7d")
		}
		return nil
	}
}
