package api

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/klauspost/compress/gzhttp"
)

const appPolicy = "default-src 'self'; style-src 'self' 'nonce-__NONCE__'; img-src 'self' data:; " +
	"object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// newApp serves the web app's files, and its index.html for the addresses that the app routes itself.
func newApp(files fs.FS) http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		info, err := fs.Stat(files, name)
		isFile := err == nil && !info.IsDir() && name != "index.html"
		isAsset := strings.HasPrefix(name, "assets/")
		// Deeper addresses may have a dot in an id, as in /queues/jobs.dead.
		namesFile := isAsset || path.Dir(name) == "." && path.Ext(name) != "" && name != "index.html"
		switch {
		case !isRead(r) || namesFile && !isFile:
			notFound(r).write(w)
		case isFile:
			w.Header().Set("Content-Security-Policy", "default-src 'self'")
			if isAsset {
				w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
			}
			http.ServeFileFS(w, r, files, name)
		default:
			serveIndex(w, r, files)
		}
	}))
}

func serveIndex(w http.ResponseWriter, r *http.Request, files fs.FS) {
	index, err := fs.ReadFile(files, "index.html")
	if err != nil {
		notFound(r).write(w)
		return
	}
	nonce, header := rand.Text(), w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", strings.ReplaceAll(appPolicy, "__NONCE__", nonce))
	header.Set("Referrer-Policy", "no-referrer")
	header["Cache-Control"] = noStore
	_, _ = w.Write(bytes.ReplaceAll(index, []byte("__NONCE__"), []byte(nonce))) // the client has gone
}
