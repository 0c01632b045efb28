package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/bide/bide/flow"
)

func validateCommand() *cobra.Command {
	return offerJSON(&cobra.Command{
		Use:   "validate FILE...",
		Short: "Check workflow files",
		Long: `Check workflow files, and print every problem as file:line:column: problem.
A folder stands for the .yaml, .yml and .json files in and below it, except
hidden ones and scenarios. It exits 2 if there is any problem.`,
		Example: "  bide validate hello.yaml\n  bide validate workflows --json",
		Args:    asUsed,
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := findWorkflows(cmd, args)
			if err != nil {
				return err
			}
			types := builtInTypes()
			for i := range files {
				files[i].parse(types)
			}
			problems := problemsOf(files...)
			switch {
			case wantsJSON(cmd):
				err = printJSON(cmd, object{"files": len(files), "problems": problems})
			case len(problems) == 0:
				say(cmd, "No problems in %s.", plural(len(files), "file"))
			default:
				for _, problem := range problems {
					say(cmd, "%s", problem)
				}
			}
			if err == nil && len(problems) > 0 {
				return exit(exitInvalid)
			}
			return err
		},
	})
}

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of workflow files",
		Long: `Print the JSON Schema of workflow files. An editor that uses the YAML language
server then completes and checks a file that starts with:

    # yaml-language-server: $schema=.bide.schema.json`,
		Example: "  bide schema > .bide.schema.json",
		Args:    asUsed,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printJSON(cmd, json.RawMessage(flow.Schema(builtInTypes())))
		},
	}
}
