package cli

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificate follows a pair of PEM files, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu      sync.Mutex
	current *tls.Certificate
	// tried is the files' times and sizes at the latest load.
	tried string
}

// get keeps the last good pair while the files do not make one, as halfway through a renewal.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.version() != c.tried {
		if err := c.load(); err != nil {
			c.log.Warn("the previous certificate stays in use", "error", err)
		}
	}
	return c.current, nil
}

func (c *certificate) load() error {
	c.tried = c.version()
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("cannot use the certificate %s with the key %s: %w", c.certFile, c.keyFile, err)
	}
	c.current = &pair
	return nil
}

func (c *certificate) version() (text string) {
	for _, path := range []string{c.certFile, c.keyFile} {
		if info, err := os.Stat(path); err == nil {
			text += fmt.Sprintln(info.ModTime(), info.Size())
		}
	}
	return text
}
