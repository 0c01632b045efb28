// Package flowfile finds and reads workflow and scenario files, so that every
// command takes a folder to mean the same files.
//
// The name alone tells a file's kind: NAME.test.yaml is a scenario, and any
// other .yaml, .yml or .json file is a workflow. Letter case does not matter.
package flowfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bide/bide/flow"
)

// ScenarioSuffix stands before the extension of a scenario file.
const ScenarioSuffix = ".test"

// Extensions are those of both kinds of file, the usual one first.
var Extensions = []string{".yaml", ".yml", ".json"}

// IsWorkflow reports whether path is named like a workflow file.
func IsWorkflow(path string) bool { return hasExtension(path) && !IsScenario(path) }

// IsScenario reports whether path is named like a scenario file.
func IsScenario(path string) bool {
	return hasExtension(path) && strings.EqualFold(filepath.Ext(Stem(path)), ScenarioSuffix)
}

func hasExtension(path string) bool {
	return slices.Contains(Extensions, strings.ToLower(filepath.Ext(path)))
}

// Stem is a path without its extension.
func Stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// Read reads no more than it takes for the parser to refuse a file that is too
// large. Its error leaves it to the caller to name the file.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Cause(err)
	}
	defer func() { _ = file.Close() }()
	source, err := io.ReadAll(io.LimitReader(file, 8*flow.MaxBytes))
	if err != nil {
		return nil, Cause(err)
	}
	return source, nil
}

// Cause drops the system call and the path from an error.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Below lists the wanted files in and below dir, in order of name. It leaves
// out what is hidden and node_modules, and follows links unless they lead back
// up. A subfolder or a link that cannot be read is listed too, so that [Read]
// says why and it keeps no other file from being found.
func Below(dir string, wanted func(path string) bool) ([]string, error) {
	root, err := os.Stat(dir)
	if err != nil {
		return nil, Cause(err)
	}
	return walk(dir, []fs.FileInfo{root}, wanted)
}

func walk(dir string, above []fs.FileInfo, wanted func(string) bool) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, Cause(err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		switch info, err := os.Stat(path); {
		case err != nil || info.Mode().IsRegular():
			if wanted(path) {
				paths = append(paths, path)
			}
		case info.IsDir() && !slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
			inner, err := walk(path, append(above, info), wanted)
			if err != nil {
				inner = []string{path}
			}
			paths = append(paths, inner...)
		}
	}
	return paths, nil
}
