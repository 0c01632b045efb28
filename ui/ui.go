// Package ui holds the web app. Its source is in src, and `npm run build` turns that into the
// directory build, which is committed and embedded so that installing Bide needs no Node.
package ui

import (
	"embed"
	"io/fs"
)

//go:embed build
var build embed.FS

// Files is the built app: index.html, and under assets/ files whose names change with their
// content. Whoever serves index.html replaces each __NONCE__ in it with the policy's style nonce.
var Files = func() fs.FS {
	files, err := fs.Sub(build, "build")
	if err != nil {
		panic(err) // only a malformed name fails, and this one is a constant
	}
	return files
}()
