package scenario

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bide/bide/flow"
)

const suffix = ".test"

var extensions = []string{".yaml", ".yml", ".json"}

// find lists the scenario files that paths stand for, each once.
func find(paths []string) ([]string, error) {
	var all []string
	seen := map[string]bool{}
	for _, path := range paths {
		found, err := scenariosAt(path)
		if err != nil {
			return nil, err
		}
		for _, each := range found {
			if each = filepath.Clean(each); !seen[each] {
				seen[each], all = true, append(all, each)
			}
		}
	}
	if len(all) == 0 {
		return nil, errors.New("name a scenario file, a workflow or a folder")
	}
	return all, nil
}

func scenariosAt(path string) (found []string, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, cause(err))
	case !info.IsDir() && isScenario(path):
		return []string{path}, nil
	case !info.IsDir():
		if found = existing(stem(path) + suffix); found == nil {
			return nil, fmt.Errorf("%s has no scenarios: write them in %s", path, stem(path)+suffix+extensions[0])
		}
		return found, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(path, name), cause(err))
		}
		ignored := name != "." && strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
		if ignored && entry.IsDir() {
			return fs.SkipDir
		}
		if !ignored && !entry.IsDir() && isScenario(name) {
			found = append(found, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && found == nil {
		err = fmt.Errorf("there is no scenario file (NAME.test.yaml) in %s", path)
	}
	return found, err
}

func isScenario(path string) bool {
	path = strings.ToLower(path)
	return slices.Contains(extensions, filepath.Ext(path)) && filepath.Ext(stem(path)) == suffix
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// existing lists the files that are called name, with any of the extensions.
func existing(name string) (paths []string) {
	for _, extension := range extensions {
		if _, err := os.Stat(name + extension); err == nil {
			paths = append(paths, name+extension)
		}
	}
	return paths
}

// readSource reads no more than it takes for the parser to refuse a file that is too large.
func readSource(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // reading the user's files is the job
	if err != nil {
		return nil, cause(err)
	}
	defer func() { _ = file.Close() }()
	source, err := io.ReadAll(io.LimitReader(file, 8*flow.MaxBytes))
	return source, cause(err)
}

// cause drops the system call and the path from an error.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
