package nodes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bide/bide/node"
)

// The outputs that several types share. They are declared here so that leaving
// one unwired means the same on every node.

func doneOutput(doc string) node.Output {
	return node.Output{Name: node.Done, Doc: doc}
}

func bodyOutput(doc string) node.Output {
	return node.Output{Name: node.Body, Doc: doc, Required: true}
}

func timedOutOutput(doc string) node.Output {
	return node.Output{Name: node.TimedOut, Doc: doc, Fails: node.ErrTimeout}
}

func cancelledOutput(doc string) node.Output {
	return node.Output{Name: node.Cancelled, Doc: doc, Cancels: true}
}

// checkOutputNames reports names that a workflow cannot give to outputs of
// its own. path is the field that holds a name, with %d for its index.
func checkOutputNames(c *node.Checker, path string, names []string, builtIn []node.Output) {
	seen := make(map[string]bool, len(names))
	for i, name := range names {
		field := fmt.Sprintf(path, i)
		switch {
		case strings.TrimSpace(name) == "":
			c.Problem(field, "it names an output, so it cannot be empty")
		case name == node.Failed || slices.ContainsFunc(builtIn, func(o node.Output) bool { return o.Name == name }):
			c.Problem(field, "this node already has an output called %q; pick another name", name)
		case seen[name]:
			c.Problem(field, "%q is listed twice", name)
		}
		seen[name] = true
	}
}
