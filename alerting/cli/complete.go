package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/internal/operator"
	"github.com/tocsin/tocsin/internal/document"
)

// addCompletion teaches shells the values of the flags of cmd and those beneath it,
// but for flags that already have a way. Arguments are files, as shells assume.
func addCompletion(registry *config.Registry, cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if _, has := cmd.GetFlagCompletionFunc(flag.Name); !has && flag.NoOptDefVal == "" {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, completionOf(registry, flag)) // the flag is there, and has none
		}
	})
	for _, sub := range cmd.Commands() {
		addCompletion(registry, sub)
	}
}

// completionOf goes by a flag's name and by what its usage calls its value.
func completionOf(registry *config.Registry, flag *pflag.Flag) cobra.CompletionFunc {
	oneOf := func(choices ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	switch value, _ := pflag.UnquoteUsage(flag); {
	case flag.Name == "log-format":
		return oneOf("text", "json")
	case flag.Name == "log-level":
		return oneOf("debug", "info", "warn", "error", "fatal")
	case flag.Name == "reason":
		return oneOf(operator.Reasons()...)
	case flag.Name == "store":
		return cobra.FixedCompletions([]string{"memory", "bolt:", "redis://", "rediss://"}, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace)
	case value == "directory":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	case value == "file":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case value == "name" || flag.Name == "destination":
		return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			names := namesFor(cmd, flag.Name, jobSoFar(registry, cmd, args))
			return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
		}
	default:
		return cobra.NoFileCompletions
	}
}

func namesFor(cmd *cobra.Command, flag string, job *config.Node) []string {
	switch {
	case flag == "rule", flag == "to" && cmd.Name() == verbReplay:
		return ruleNames(job)
	case flag == "to", flag == "destination":
		return keysOf(job.Get("sinks"))
	case flag == "from":
		return keysOf(job.Get("sources"))
	default:
		return nil
	}
}

func ruleNames(job *config.Node) (names []string) {
	for _, rule := range job.Get("rules").All() {
		if name := rule.Get("name").Value(); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func keysOf(section *config.Node) []string {
	if section == nil || section.Kind != document.Map {
		return nil
	}
	return slices.Collect(section.Keys())
}

// jobSoFar reads the files that the command line has so far, whatever mistakes they have.
func jobSoFar(registry *config.Registry, cmd *cobra.Command, args []string) *config.Node {
	opts := config.Options{Environ: os.Environ()}
	opts.EnvPrefix, _ = cmd.Flags().GetString("env-prefix") // a command without it has the default
	for _, arg := range args {
		// Anything larger is events, which would keep the shell waiting.
		const largest = 4 << 20
		if info, err := os.Stat(arg); err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			opts.Files = append(opts.Files, arg)
		}
	}
	job, _ := registry.Translate(opts)
	return job.Native
}

// addBuiltIns adds cobra's own commands now, so that they too have examples.
func addBuiltIns(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"bash":       "  source <(tocsin completion bash)",
		"zsh":        `  tocsin completion zsh > "${fpath[1]}/_tocsin"`,
		"fish":       "  tocsin completion fish > ~/.config/fish/completions/tocsin.fish",
		"powershell": "  tocsin completion powershell | Out-String | Invoke-Expression",
	}
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  tocsin help dead replay"
		case "completion":
			cmd.Example = examples["bash"]
			for _, shell := range cmd.Commands() {
				shell.Example = examples[shell.Name()]
			}
		}
	}
}
