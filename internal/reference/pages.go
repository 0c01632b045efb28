package reference

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bide/bide/node"
)

// page is Markdown, written block by block.
type page struct{ bytes.Buffer }

func newPage(title, madeFrom string) *page {
	p := &page{}
	_, _ = fmt.Fprintf(p, "<!-- Generated from %s by `go test ./internal/reference -update`. -->\n", madeFrom)
	p.block("# " + title)
	return p
}

func (p *page) block(text string) {
	if text != "" {
		p.WriteString("\n" + text + "\n")
	}
}

func (p *page) code(language, text string) {
	if text != "" {
		p.block("```" + language + "\n" + text + "\n```")
	}
}

func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.block("| " + strings.Join(header, " | ") + " |\n" + strings.Repeat("|---", len(header)) + "|")
	cell := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, row := range rows {
		for _, text := range row {
			p.WriteString("| " + cell.Replace(text) + " ")
		}
		p.WriteString("|\n")
	}
}

func (p *page) fields(title string, fields []node.Field) {
	var rows [][]string
	for _, f := range Fields(fields) {
		if f.Default != Required {
			f.Default = quoted(f.Default)
		}
		rows = append(rows, []string{quoted(f.Name), f.Kind, f.Default, f.Meaning})
	}
	p.table([]string{title, "Kind", "Default", "Meaning"}, rows)
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

// link points at a heading of the same page.
func link(heading string) string {
	return fmt.Sprintf("[`%s`](#%s)", heading, strings.NewReplacer(".", "", " ", "-").Replace(heading))
}

// NodesPage is docs/nodes.md.
func NodesPage(specs []node.Spec, settings []node.Field) []byte {
	p := newPage("Nodes", "the node specs")
	p.block("A node's fields stand under `with`, and its outputs are wired under `next`. `bide nodes TYPE` prints the same facts.")
	var groups []string
	var index [][]string
	for _, spec := range specs {
		if !slices.Contains(groups, spec.Group) {
			groups = append(groups, spec.Group)
		}
	}
	specs = slices.SortedStableFunc(slices.Values(specs), func(a, b node.Spec) int {
		return cmp.Compare(slices.Index(groups, a.Group), slices.Index(groups, b.Group))
	})
	for _, spec := range specs {
		index = append(index, []string{spec.Group, link(spec.Type), spec.Summary})
	}
	p.table([]string{"Group", "Type", "What it does"}, index)
	p.block("## Settings of every node")
	p.block("These stand beside `with`.")
	p.fields("Setting", settings)
	for i, spec := range specs {
		if i == 0 || specs[i-1].Group != spec.Group {
			p.block("## " + spec.Group)
		}
		p.nodeType(spec)
	}
	return p.Bytes()
}

func (p *page) nodeType(spec node.Spec) {
	p.block("### " + quoted(spec.Type))
	p.block(spec.Summary)
	p.code("yaml", Example(spec))
	p.block(spec.Details)
	p.fields("Field", spec.Fields)
	if len(spec.Outputs) == 1 && spec.Outputs[0] == (node.Output{Name: node.Done}) {
		p.block("Its one output is `done`.")
		return
	}
	var outputs [][]string
	for _, output := range Outputs(spec) {
		outputs = append(outputs, []string{quoted(output.Name), output.Meaning})
	}
	p.table([]string{"Output", "What leaves by it"}, outputs)
}

// clientFlags are described once, for all the commands that act on a server.
var clientFlags = []string{"url", "data", "json"}

// CommandsPage is docs/commands.md.
func CommandsPage(root *cobra.Command) []byte {
	p := newPage("Commands", "the commands' help")
	p.block(root.Long)
	var index [][]string
	var sample *cobra.Command
	commands := slices.SortedStableFunc(slices.Values(root.Commands()), func(a, b *cobra.Command) int {
		return cmp.Compare(groupRank(a), groupRank(b))
	})
	for _, cmd := range commands {
		index = append(index, []string{link(cmd.CommandPath()), cmd.Short})
		if isClient(cmd) {
			sample = cmd
		}
	}
	p.table([]string{"Command", "What it does"}, index)
	p.block("Every command that acts on a server takes these flags. With `--json`, a list is `{items, next}`, " +
		"where `next` is there only if `--limit` cut it short. Times in tables are in your own zone.")
	p.flags(sample, true)
	for _, cmd := range commands {
		p.command(cmd, "##")
	}
	return p.Bytes()
}

func groupRank(cmd *cobra.Command) uint {
	// A command outside all groups gets -1, which wraps around to the end.
	return uint(slices.IndexFunc(cmd.Root().Groups(), func(g *cobra.Group) bool { return g.ID == cmd.GroupID }))
}

func isClient(cmd *cobra.Command) bool { return cmd.Flag("url") != nil }

func (p *page) command(cmd *cobra.Command, level string) {
	p.block(level + " " + quoted(cmd.CommandPath()))
	if usage := strings.TrimSuffix(cmd.UseLine(), " [flags]"); usage != cmd.CommandPath() {
		p.block(quoted(usage))
	}
	p.block(cmp.Or(cmd.Long, cmd.Short+"."))
	p.flags(cmd, false)
	p.code("sh", strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n"))
	for _, sub := range cmd.Commands() {
		p.command(sub, level+"#")
	}
}

// flags lists either the flags that a command shares with all clients, or the others.
func (p *page) flags(cmd *cobra.Command, shared bool) {
	var rows [][]string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if shared != (isClient(cmd) && slices.Contains(clientFlags, flag.Name)) {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name, preset := strings.TrimSpace("--"+flag.Name+" "+value), flag.DefValue
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if preset == "false" || preset == "0" {
			preset = ""
		}
		usage = strings.NewReplacer("[$", "(also `", "]", "`)").Replace(usage)
		rows = append(rows, []string{quoted(name), quoted(preset), usage})
	})
	p.table([]string{"Flag", "Default", "Meaning"}, rows)
}
