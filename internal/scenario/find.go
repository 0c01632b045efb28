package scenario

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bide/bide/internal/flowfile"
)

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
		return nil, fmt.Errorf("%s: %w", path, flowfile.Cause(err))
	case !info.IsDir() && flowfile.IsScenario(path):
		return []string{path}, nil
	case !info.IsDir():
		name := flowfile.Stem(path) + flowfile.ScenarioSuffix
		if found = existing(name); found == nil {
			return nil, fmt.Errorf("%s has no scenarios: write them in %s", path, name+flowfile.Extensions[0])
		}
		return found, nil
	}
	if found, err = flowfile.Below(path, flowfile.IsScenario); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if found == nil {
		return nil, fmt.Errorf("there is no scenario file (NAME.test.yaml) in %s", path)
	}
	return found, nil
}

// existing lists the files that are called name, with any of the extensions.
func existing(name string) (paths []string) {
	for _, extension := range flowfile.Extensions {
		if _, err := os.Stat(name + extension); err == nil {
			paths = append(paths, name+extension)
		}
	}
	return paths
}
