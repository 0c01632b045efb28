// Command bide is the server and command line of Bide, a workflow engine for work that waits.
package main

import (
	"os"

	"github.com/bide/bide/internal/cli"
)

func main() { os.Exit(cli.Main()) }
