package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/flowfile"
	"github.com/bide/bide/internal/nodes"
	"github.com/bide/bide/node"
)

func builtInTypes() *node.Registry {
	types, err := node.NewRegistry(nodes.All(nodes.Outside{})...)
	if err != nil {
		panic(err) // two built-in types share a name
	}
	return types
}

// workflowFile is a file as it was read, valid or not.
type workflowFile struct {
	path   string
	source []byte
	// name is the workflow's name, if the file gets as far as giving one, and namedAt is where.
	name    string
	namedAt flow.Position
	// workflow is set by [workflowFile.parse] if there are no problems.
	workflow *flow.Workflow
	problems flow.Problems
}

func readWorkflow(path string) workflowFile {
	source, err := flowfile.Read(path)
	f := workflowFile{path: path, source: source}
	if err != nil {
		f.problems = flow.Problems{{Message: err.Error()}}
		return f
	}
	document, err := flow.Decode(f.source)
	f.problems, _ = errors.AsType[flow.Problems](err)
	if name := document.Get("name"); name != nil {
		f.name, f.namedAt = name.Text, name.Position
	}
	return f
}

func (f *workflowFile) parse(types *node.Registry) {
	if f.source != nil {
		var err error
		f.workflow, err = flow.Parse(f.source, types, nil)
		f.problems, _ = errors.AsType[flow.Problems](err)
	}
}

// findWorkflows reads the files that paths name, and those in and below the folders.
func findWorkflows(cmd *cobra.Command, paths []string) ([]workflowFile, error) {
	var files []workflowFile
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if found, err = flowfile.Below(path, flowfile.IsWorkflow); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		} else if flowfile.IsScenario(path) {
			remark(cmd, "Skipping %s: it is a scenario, for 'bide test'.", path)
			continue
		}
		for _, each := range found {
			if clean := filepath.Clean(each); !seen[clean] {
				seen[clean] = true
				files = append(files, readWorkflow(each))
			}
		}
	}
	if len(files) == 0 {
		return nil, usagef("there is no workflow file (.yaml, .yml or .json) in %s", strings.Join(paths, ", "))
	}
	return files, nil
}

// fileProblem is a problem and the file that has it.
type fileProblem struct {
	File string `json:"file"`
	flow.Problem
}

func (p fileProblem) String() string {
	if p.Line == 0 {
		return oneLine(p.File + ": " + p.Message)
	}
	return oneLine(p.File) + ":" + p.Problem.String()
}

func problemsOf(files ...workflowFile) []fileProblem {
	all := []fileProblem{}
	for _, file := range files {
		for _, problem := range file.problems {
			all = append(all, fileProblem{file.path, problem})
		}
	}
	return all
}

// refuseInvalid prints the files' problems and fails, if they have any.
func refuseInvalid(cmd *cobra.Command, files ...workflowFile) error {
	problems := problemsOf(files...)
	for _, problem := range problems {
		remark(cmd, "%s", problem)
	}
	if len(problems) > 0 {
		return exit(exitInvalid)
	}
	return nil
}
