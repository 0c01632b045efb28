package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	defaultData = "./bide-data"
	tokenFile   = "token"
)

// envToken reads a token from a variable, without the line end that a file or a secret store may add.
func envToken(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func readToken(dataDir string) (string, error) {
	path := filepath.Join(dataDir, tokenFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if token == "" {
		return "", fmt.Errorf("%s is empty; delete it, and the server makes a new token when it starts", path)
	}
	return token, nil
}

// keptToken returns the token in the data folder, making one if there is none.
func keptToken(dataDir string) (string, error) {
	if token, err := readToken(dataDir); !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(dataDir, tokenFile+"-*") // mode 0600
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return "", err
	}
	// A link never replaces a file, so servers that start together agree on one
	// token. Some file systems have no links; a rename is as atomic.
	path := filepath.Join(dataDir, tokenFile)
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(draft.Name(), path); err != nil {
			return "", err
		}
	}
	return readToken(dataDir)
}
