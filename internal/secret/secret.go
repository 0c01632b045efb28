// Package secret holds the server's secrets and keeps them out of what is stored.
//
// A node reads secrets through a [Use], which then masks whatever the node
// brings back. It masks every secret that was read, however short, and every
// other one that is too long to occur by chance: a service may well repeat a
// credential that an earlier call gave it.
package secret

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const (
	envPrefix = "BIDE_SECRET_"
	// distinctBytes is the length from which a value does not occur by chance.
	distinctBytes = 8
)

// Set is the server's secrets, by name.
type Set map[string]string

// FromEnv reads the BIDE_SECRET_NAME entries of an environment such as os.Environ().
func FromEnv(environ []string) Set {
	set := Set{}
	for _, entry := range environ {
		key, value, _ := strings.Cut(entry, "=")
		if name, ok := strings.CutPrefix(key, envPrefix); ok && name != "" && value != "" {
			set[name] = value
		}
	}
	return set
}

// Use starts one node's use of the secrets.
func (s Set) Use() *Use { return &Use{set: s} }

// Use is one node's use of secrets. It is safe for concurrent use.
type Use struct {
	set  Set
	mu   sync.Mutex
	read []string
}

// Get returns a secret and records that it was read. An empty one counts as unset.
func (u *Use) Get(name string) (string, bool) {
	value := u.set[name]
	if value == "" {
		return "", false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if !slices.Contains(u.read, name) {
		u.read = append(u.read, name)
	}
	return value, true
}

// hidden lists the values to mask.
func (u *Use) hidden() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	var values []string
	for name, secret := range u.set {
		read := slices.Contains(u.read, name)
		// Space around a secret is lost in a header, and a URL's password travels alone.
		for _, value := range []string{secret, strings.TrimSpace(secret), password(secret)} {
			if value != "" && (read || len(value) >= distinctBytes) && !slices.Contains(values, value) {
				values = append(append(values, value), inBase64(value)...)
			}
		}
	}
	return values
}

// inBase64 lists how value shows in base64, alone or inside other text such as a Basic credential.
// Each of its three alignments has one form: the characters that depend on no neighbouring byte.
func inBase64(value string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		for lead := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, lead), value...))
			forms = append(forms, encoded[(8*lead+5)/6:8*(lead+len(value))/6])
		}
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return len(form) < distinctBytes })
}

// password returns the password of a secret that is a URL.
func password(secret string) string {
	if !strings.Contains(secret, "@") {
		return ""
	}
	parsed, err := url.Parse(strings.TrimSpace(secret))
	if err != nil {
		return ""
	}
	value, _ := parsed.User.Password()
	return value
}
