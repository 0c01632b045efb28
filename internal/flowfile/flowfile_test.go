package flowfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bide/bide/internal/flowfile"
)

func TestBelow(t *testing.T) {
	t.Chdir(t.TempDir())
	files := fstest.MapFS{}
	for _, name := range strings.Fields(`in/a.yaml in/a.test.yaml in/deep/B.YML in/deep/B.Test.JSON in/notes.txt in/test.json
		in/.swap.yaml in/.git/c.yaml in/node_modules/package.json outside/d.yaml`) {
		files[name] = &fstest.MapFile{}
	}
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"in/linked": "../outside", "in/deep/up": "..", "in/gone.yaml": "nowhere"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skipf("no links here: %v", err)
		}
	}
	for want, wanted := range map[string]func(string) bool{
		"in/a.yaml in/deep/B.YML in/gone.yaml in/linked/d.yaml in/test.json": flowfile.IsWorkflow,
		"in/a.test.yaml in/deep/B.Test.JSON":                                 flowfile.IsScenario,
	} {
		paths, err := flowfile.Below("in", wanted)
		if got := filepath.ToSlash(strings.Join(paths, " ")); got != want || err != nil {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
