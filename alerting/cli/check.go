package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/internal/prose"
)

func checkCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [FILE...]",
		Short:   "Report every mistake in a job",
		Long:    "Check reports every mistake with its file, line and column. It opens no connection and creates no file.",
		Example: "  tocsin check drivers.yaml rules.yaml",
	}
	loader := newLoader(registry, cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		job, err := loader.loadRunnable(files)
		if err != nil {
			return err
		}
		printWarnings(cmd, job)
		rules := prose.Count(len(job.Config.Rules), "rule")
		if job.Off > 0 {
			rules += fmt.Sprintf(" (%d more switched off)", job.Off)
		}
		if n := len(job.Statements); n > 0 {
			rules += ", " + prose.Count(n, "statement")
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "ok: %s, %s, %s\n",
			rules, prose.Count(len(job.Config.Sources), "source"), prose.Count(len(job.Config.Sinks), "sink"))
		return err
	}
	return cmd
}
