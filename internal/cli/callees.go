package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/flowfile"
	"github.com/bide/bide/internal/rawjson"
)

// withCallees reads a workflow, and after it those in its folder that it may
// call, however indirectly. Other files there can do the run no harm.
func withCallees(cmd *cobra.Command, path string) ([]workflowFile, error) {
	if flowfile.IsScenario(path) {
		return nil, usagef("%s is a scenario; play it with 'bide test'", path)
	}
	types := builtInTypes()
	files := []workflowFile{readWorkflow(path)}
	files[0].parse(types)
	var beside []workflowFile
	for i := 0; i < len(files); i++ {
		if err := refuseInvalid(cmd, files[i]); err != nil {
			return nil, err
		}
		for _, callee := range calledBy(files[i].workflow) {
			if beside == nil {
				beside = readFolder(filepath.Dir(path))
			}
			// A name that is worked out during the run may be that of any valid file.
			computed := strings.Contains(callee, "{{")
			for _, file := range beside {
				taken := slices.ContainsFunc(files, func(f workflowFile) bool { return f.name == file.name })
				if taken || !computed && file.name != callee {
					continue
				}
				if file.parse(types); !computed || file.workflow != nil {
					files = append(files, file)
				}
			}
		}
	}
	return files, nil
}

// calledBy lists the workflows that call nodes name, as they are written.
func calledBy(workflow *flow.Workflow) (names []string) {
	list, _ := rawjson.Field(workflow.Definition, "nodes")
	for _, each := range rawjson.Elements(list) {
		if kind, _ := rawjson.Field(each, "type"); rawjson.Text(kind) == "call" {
			with, _ := rawjson.Field(each, "with")
			name, _ := rawjson.Field(with, "workflow")
			names = append(names, rawjson.Text(name))
		}
	}
	return names
}

// readFolder reads the workflow files in one folder. A file named after its
// workflow comes first, so that it wins over a stray copy.
func readFolder(dir string) []workflowFile {
	var named, others []workflowFile
	entries, _ := os.ReadDir(dir) // a callee that is not found fails its node
	for _, entry := range entries {
		if entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || !flowfile.IsWorkflow(entry.Name()) {
			continue
		}
		file, stem := readWorkflow(filepath.Join(dir, entry.Name())), flowfile.Stem(entry.Name())
		switch {
		case file.name == stem:
			named = append(named, file)
		case file.name == "" && file.problems != nil: // too broken to give its name
			file.name = stem
			fallthrough
		default:
			others = append(others, file)
		}
	}
	return append(named, others...)
}
