package cli

import (
	"github.com/spf13/cobra"

	"github.com/bide/bide/node"
)

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the script that completes commands in a shell",
		Long:  "Print the script that completes commands and flags in bash, zsh, fish or powershell.",
		Example: `  source <(bide completion bash)
  bide completion zsh > "${fpath[1]}/_bide"
  bide completion fish > ~/.config/fish/completions/bide.fish
  bide completion powershell | Out-String | Invoke-Expression`,
		Args:      asUsed,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			root, out := cmd.Root(), cmd.OutOrStdout()
			switch args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return usagef("unknown shell %q%s", args[0], node.Hint(args[0], cmd.ValidArgs))
		},
	}
}
