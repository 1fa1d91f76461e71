package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/ruletest"
	"github.com/tocsin/tocsin/internal/prose"
)

func testCommand(registry *config.Registry) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test FILE|DIRECTORY...",
		Short: "Run rule tests on a virtual clock",
		Long: "Test gives a job the timed events of each test, and compares what it would send with what is expected.\n" +
			"A test file names its job and that job's variables. A directory stands for every *_test.yaml beneath it.\n" +
			"It opens no connection and creates no file.",
		Example: "  tocsin test tocsin_test.yaml\n" +
			"  tocsin test -v --run 'digest|expir' rules/",
		Args: cobra.MinimumNArgs(1),
	}
	var t tester
	cmd.Flags().Func("run", "run only the tests whose names match this regular `expression`", func(text string) (err error) {
		t.only, err = regexp.Compile(text)
		return err
	})
	cmd.Flags().BoolVarP(&t.verbose, "verbose", "v", false, "list every test, and all that the rules did in it")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t.out = cmd.OutOrStdout()
		files, err := ruletest.Find(args...)
		mistakes := []error{err}
		for _, path := range files {
			suite, err := ruletest.Load(registry, path)
			if mistakes = append(mistakes, err); err == nil {
				t.run(path, suite)
			}
		}
		switch err := errors.Join(mistakes...); {
		case err != nil:
			return misuse{err}
		case t.ran == 0:
			return misuse{fmt.Errorf("--run: no test's name matches %q", t.only)}
		case t.failed > 0:
			return fmt.Errorf("%d of %s failed", t.failed, prose.Count(t.ran, "test"))
		default:
			return nil
		}
	}
	return cmd
}

type tester struct {
	out     io.Writer
	only    *regexp.Regexp
	verbose bool

	ran, failed int
}

func (t *tester) run(path string, suite *ruletest.Suite) {
	ran, failed := 0, 0
	if t.verbose {
		t.print("warning: ", suite.Warnings...)
	}
	for _, test := range suite.Tests {
		if t.only != nil && !t.only.MatchString(test.Name()) {
			continue
		}
		result := test.Run()
		if ran++; len(result.Failures) > 0 {
			failed++
			t.print("--- FAIL: ", test.Name())
		} else if t.verbose {
			t.print("--- PASS: ", test.Name())
		}
		if t.verbose {
			t.print("    ", result.Outcomes()...)
		}
		for _, failure := range result.Failures {
			t.print("", strings.Split(failure.String(), "\n")...)
		}
	}
	if t.ran, t.failed = t.ran+ran, t.failed+failed; failed > 0 {
		t.print("FAIL ", fmt.Sprintf("%s: %d of %s", path, failed, prose.Count(ran, "test")))
	} else if ran > 0 {
		t.print("ok   ", path+": "+prose.Count(ran, "test"))
	}
}

func (t *tester) print(prefix string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(t.out, prefix+printable(line))
	}
}
