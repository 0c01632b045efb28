// Package examples holds workflows to learn from. Each NAME.yaml has its
// scenarios in NAME.test.yaml, and all of them can be served together.
package examples

import "embed"

// Files are the workflows and their scenario files, which end in ".test.yaml".
//
//go:embed *.yaml
var Files embed.FS
