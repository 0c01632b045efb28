package cli

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/flow"
)

var (
	//go:embed starter/hello.yaml
	starterWorkflow []byte
	//go:embed starter/hello.test.yaml
	starterScenario []byte
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [NAME]",
		Short:   "Write a starter workflow and its scenario",
		Long:    "Write NAME.yaml and NAME.test.yaml; NAME is hello by default, and may start with\na folder. If either file exists, nothing is written.",
		Example: "  bide init\n  bide init workflows/reminder",
		Args:    asUsed,
		RunE: func(cmd *cobra.Command, args []string) error {
			stem := "hello"
			if len(args) > 0 {
				stem = strings.TrimSuffix(strings.TrimSuffix(args[0], ".yaml"), ".yml")
			}
			if info, err := os.Stat(stem); len(args) > 0 && (err == nil && info.IsDir() || os.IsPathSeparator(args[0][len(args[0])-1])) {
				stem = filepath.Join(stem, "hello")
			}
			return writeStarter(cmd, stem)
		},
	}
}

func writeStarter(cmd *cobra.Command, stem string) error {
	source := bytes.Replace(starterWorkflow, []byte("name: hello"), fmt.Appendf(nil, "name: %q", filepath.Base(stem)), 1)
	if _, err := flow.Parse(source, builtInTypes(), nil); err != nil {
		return usagef("%q cannot name a workflow: use a-z, 0-9, - and _", filepath.Base(stem))
	}
	workflow, scenario := stem+".yaml", stem+".test.yaml"
	if err := os.MkdirAll(filepath.Dir(stem), 0o777); err != nil { //nolint:gosec // a folder of sources, for the umask to narrow
		return err
	}
	if err := createFile(workflow, source); err != nil {
		return err
	}
	if err := createFile(scenario, starterScenario); err != nil {
		return errors.Join(err, os.Remove(workflow))
	}
	say(cmd, "Wrote %[1]s and %[2]s. Try:\n\n  bide run %[1]s\n  bide test %[1]s", workflow, scenario)
	return nil
}

func createFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // as above
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s already exists, so nothing was written; choose another name: bide init NAME", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
