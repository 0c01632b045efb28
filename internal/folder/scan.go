package folder

import (
	"fmt"
	"path/filepath"

	"github.com/bide/bide/internal/flowfile"
)

// contents is a file's text, or why it could not be read.
type contents struct{ source, failure string }

// scan reads the workflow files in and below dir, by their paths within it.
func scan(dir string) (map[string]contents, error) {
	paths, err := flowfile.Below(dir, flowfile.IsWorkflow)
	if err != nil {
		return nil, fmt.Errorf("reading the workflow folder %s: %w", dir, err)
	}
	found := map[string]contents{}
	for _, path := range paths {
		within, err := filepath.Rel(dir, path)
		if err != nil {
			return nil, err
		}
		source, err := flowfile.Read(path)
		c := contents{source: string(source)}
		if err != nil {
			c.failure = err.Error()
		}
		found[filepath.ToSlash(within)] = c
	}
	return found, nil
}
