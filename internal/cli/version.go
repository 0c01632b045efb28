package cli

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// A release sets these with -ldflags "-X github.com/bide/bide/internal/cli.version=v1.2.3".
// Left empty, they come from what the Go tool recorded.
var version, commit string

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func readBuild() build {
	b := build{Version: version, Commit: commit, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, info.Main.Version)
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = cmp.Or(b.Commit, setting.Value)
			}
		}
	}
	b.Version = cmp.Or(b.Version, "(devel)")
	return b
}

func versionCommand() *cobra.Command {
	return offerJSON(&cobra.Command{
		Use:     "version",
		Short:   "Tell which build this is",
		Example: "  bide version\n  bide version --json | jq -r .version",
		Args:    asUsed,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b := readBuild()
			return report(cmd, b, "bide %s (commit %.12s, %s, %s)", b.Version, cmp.Or(b.Commit, "unknown"), b.Go, b.Platform)
		},
	})
}
