package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
)

// role is what a request's token allows.
type role int

const (
	nobody role = iota
	reader
	writer
)

// tokens holds digests, so that a comparison takes the same time whatever the lengths.
type tokens struct{ write, read [sha256.Size]byte }

func newTokens(write, read string) tokens {
	return tokens{write: digest(write), read: digest(read)}
}

// digest leaves out space around a token, which no header can carry.
func digest(token string) [sha256.Size]byte { return sha256.Sum256([]byte(strings.TrimSpace(token))) }

func (t *tokens) role(authorization string) role {
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") || strings.TrimSpace(token) == "" {
		return nobody
	}
	given := digest(token)
	switch {
	case subtle.ConstantTimeCompare(given[:], t.read[:]) == 1:
		return reader
	case subtle.ConstantTimeCompare(given[:], t.write[:]) == 1:
		return writer
	}
	return nobody
}

// authorize finds the request's role, and answers 401 if it has none.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) role {
	granted := nobody
	if s.Token != "" {
		granted = s.tokens.role(r.Header.Get("Authorization"))
	}
	if granted == nobody {
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(http.StatusUnauthorized, `the token is missing or wrong: send the header "Authorization: Bearer TOKEN"`).write(w)
	}
	return granted
}
