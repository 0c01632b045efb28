package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"
)

func clockCommand() *cobra.Command {
	advance := remote(&cobra.Command{
		Use:   "advance DURATION...",
		Short: "Move the manual clock forward",
		Long: `Move the clock of a server that was started with --clock. It stops at each
deadline on the way until the work there is done. 0 only lets work finish.`,
		Example: `  bide clock advance 90m
  bide clock advance 2 days`,
	}, func(cmd *cobra.Command, api *client, args []string) error {
		var moved struct {
			Now time.Time `json:"now"`
		}
		if err := api.post(cmd.Context(), "/clock", object{"advance": strings.Join(args, " ")}, &moved); err != nil {
			return err
		}
		return report(cmd, moved, "It is now %s.", stamp(moved.Now))
	})
	return group(remote(&cobra.Command{
		Use:     "clock",
		Short:   "Tell the server's time, or move its manual clock",
		Example: "  bide clock\n  bide clock advance 2 days",
	}, func(cmd *cobra.Command, api *client, _ []string) error {
		now, err := api.now(cmd.Context())
		if err != nil {
			return err
		}
		return report(cmd, object{"now": now}, "It is now %s.", stamp(now))
	}), advance)
}
