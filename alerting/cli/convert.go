package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
)

func convertCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert [FILE...]",
		Short: "Print a job in the native format",
		Long: "Convert prints the same job as one file in the native format. ${NAME} stays as it is.\n" +
			"Passwords that the job spells out are printed too, so treat the result like the original.",
		Example: "  tocsin convert history-processor.yaml > tocsin.yaml",
	}
	loader := newLoader(registry, cmd)
	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		var native bytes.Buffer
		if err := registry.Convert(&native, loader.options(files)); err != nil {
			return misuse{err}
		}
		_, err := native.WriteTo(cmd.OutOrStdout())
		return err
	}
	return cmd
}
