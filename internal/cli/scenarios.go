package cli

import (
	"github.com/spf13/cobra"

	"github.com/bide/bide/internal/scenario"
)

func testCommand() *cobra.Command {
	var junit string
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Play workflows' scenarios on the manual clock",
		Long: `Play scenario files: NAME.test.yaml says what happens to the workflow in
NAME.yaml and what should come of it. Time is simulated, and outside calls get
canned replies. A PATH is a scenario, a workflow or a folder; the default is the
current folder.

It exits 1 if a scenario fails, and 2 if a file is invalid or there is none.`,
		Example: "  bide test\n  bide test workflows --junit report.xml",
		Args:    asUsed,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			summary, err := scenario.Run(cmd.Context(), paths, scenario.Options{Out: cmd.OutOrStdout(), JUnit: junit})
			switch {
			case cmd.Context().Err() != nil:
				return cmd.Context().Err()
			case err != nil:
				return usageError{err}
			case summary.ExitCode() != 0:
				return exit(summary.ExitCode())
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&junit, "junit", "", "also write a JUnit XML report to `FILE`")
	return cmd
}
