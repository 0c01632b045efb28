package folder

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bide/bide/flow"
)

// contents is a file's text, or why it could not be read.
type contents struct{ source, failure string }

// scan reads the workflow files in and below dir, by their paths within it.
func scan(dir string) (map[string]contents, error) {
	found := map[string]contents{}
	root, err := os.Stat(dir)
	if err == nil {
		err = walk(os.DirFS(dir), ".", []fs.FileInfo{root}, found)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the workflow folder %s: %w", dir, err)
	}
	return found, nil
}

// walk follows links, except into one of the folders above.
func walk(files fs.FS, dir string, above []fs.FileInfo, found map[string]contents) error {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name := path.Join(dir, entry.Name())
		info, err := fs.Stat(files, name)
		switch {
		case err == nil && info.IsDir():
			if !slices.ContainsFunc(above, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
				err = walk(files, name, append(above, info), found)
			}
		case !isWorkflow(name):
			continue
		case err == nil && info.Mode().IsRegular():
			found[name], err = read(files, name)
		}
		if err != nil {
			found[name] = contents{failure: err.Error()}
		}
	}
	return nil
}

func isWorkflow(name string) bool {
	name = strings.ToLower(name)
	ext := path.Ext(name)
	return (ext == ".yaml" || ext == ".yml" || ext == ".json") && !strings.HasSuffix(name, ".test"+ext)
}

// read stops well past the limit of a file, for which saving then refuses it.
func read(files fs.FS, name string) (contents, error) {
	f, err := files.Open(name)
	if err != nil {
		return contents{}, err
	}
	defer func() { _ = f.Close() }()
	source, err := io.ReadAll(io.LimitReader(f, 2*flow.MaxBytes))
	return contents{source: string(source)}, err
}
