package cli

import (
	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
)

func schemaCommand(registry *config.Registry) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print a JSON Schema of the native format, for editors",
		Long: "Schema prints a JSON Schema of the native format, with the drivers that this program has.\n" +
			"An editor then completes keys and marks mistakes in a file that starts with\n\n" +
			"  # yaml-language-server: $schema=tocsin.schema.json",
		Example:           "  tocsin schema > tocsin.schema.json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			text, err := registry.Schema(nil)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
}
