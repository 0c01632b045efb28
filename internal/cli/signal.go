package cli

import (
	"github.com/spf13/cobra"

	"github.com/bide/bide/node"
)

func signalCommand() *cobra.Command {
	var cancel, one bool
	cmd := remote(&cobra.Command{
		Use:   "signal KEY",
		Short: "Send an event to the runs that wait for it",
		Long: `Send an event to the runs that wait for its key.

The signal is also kept, so a run that has already started gets it when it
reaches its wait later.`,
		Example: `  bide signal paid:7 --payload '{"amount": 40}'
  bide signal paid:7 --cancel
  bide signal appointment:7 --until 2027-03-01T09:00:00Z
  bide signal seat-free --one --ttl 10m`,
	}, func(cmd *cobra.Command, api *client, args []string) error {
		body, err := payloadBody(cmd)
		if err != nil {
			return err
		}
		body["eventKey"] = args[0]
		givenFlags(cmd, body, map[string]string{"until": "until", "ttl": "ttl", "dedupe-key": "dedupeKey"})
		if one {
			body["deliver"] = "one"
		}
		moves := cmd.Flag("until").Changed
		switch {
		case cancel && moves:
			return usagef("give --cancel or --until, not both")
		case cancel:
			body["action"] = node.ActionCancel
		case moves:
			body["action"] = node.ActionReschedule
		}
		var sent struct {
			Woke int `json:"woke"`
		}
		if err := api.post(cmd.Context(), "/signals", body, &sent); err != nil {
			return err
		}
		switch {
		case moves:
			return report(cmd, sent, "Sent the new deadline to the open waits on %q.", args[0])
		case cancel:
			return report(cmd, sent, "Cancelled %s on %q.", plural(sent.Woke, "wait"), args[0])
		}
		if sent.Woke == 0 && !wantsJSON(cmd) {
			defer remark(cmd, "'bide waits' lists the keys that runs wait for now.")
		}
		return report(cmd, sent, "Woke %s on %q.", plural(sent.Woke, "wait"), args[0])
	})
	flags := cmd.Flags()
	flags.StringP("payload", "p", "", "what the waits put out: "+jsonForms)
	flags.BoolVar(&cancel, "cancel", false, "end the waits by their cancelled output")
	flags.String("until", "", "move the waits' deadline to this `TIME` (UTC unless it has an offset)")
	flags.BoolVar(&one, "one", false, "end only the oldest wait")
	flags.String("ttl", "", "keep the signal for this `DURATION` (default a year); 0 reaches only open waits")
	flags.String("dedupe-key", "", "do nothing if a kept signal on the key has this `ID`")
	return cmd
}
