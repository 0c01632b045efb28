package reference_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/cli"
	"github.com/bide/bide/internal/nodes"
	"github.com/bide/bide/internal/reference"
	"github.com/bide/bide/node"
)

var update = flag.Bool("update", false, "rewrite the generated pages")

func TestPagesAreCurrent(t *testing.T) {
	var specs []node.Spec
	for _, nodeType := range nodes.All(nodes.Outside{}) {
		specs = append(specs, nodeType.Spec)
	}
	for name, want := range map[string][]byte{
		"nodes.md":    reference.NodesPage(specs, flow.SettingFields()),
		"commands.md": reference.CommandsPage(cli.Root()),
	} {
		path := filepath.Join("..", "..", "docs", name)
		if *update {
			if err := os.WriteFile(path, want, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("docs/%s is stale; run: go test ./internal/reference -update", name)
		}
	}
}
