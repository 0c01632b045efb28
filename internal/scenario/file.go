package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/flowfile"
	"github.com/bide/bide/internal/nodes"
	"github.com/bide/bide/internal/secret"
	"github.com/bide/bide/node"
)

// scenario is a script, ready to play.
type scenario struct {
	name string
	line int
	// workflows begins with the one under test.
	workflows []*workflow
	setting
	// stored are the secrets that the script changes. They are not among those of the setting.
	stored secret.Set
	script []entry

	// live is the server's engine, and pending its calls without a reply. Both are nil outside a sandbox.
	live    *engine.Engine
	pending *pending
}

// setting is what a file gives all its scenarios, and each of them may override.
type setting struct {
	clock     time.Time
	input     node.Item
	seed      string
	schedules bool
	secrets   secret.Set
	env       map[string]string
	replies   map[nodeID][]reply
	state     map[string]node.Item
	queues    map[string]StartingQueue
}

var (
	settingKeys  = []string{"clock", "input", "seed", "schedules", "secrets", "env", "replies", "state", "queues"}
	defaultClock = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)

	// builtIn serves only to validate. Each stage has types of its own, which call its stand-in for the network.
	builtIn = sync.OnceValues(func() (*node.Registry, error) { return node.NewRegistry(nodes.All(nodes.Outside{})...) })
)

type workflow struct {
	*flow.Workflow
	source []byte
	// revision is its number on the server, and earlier are other revisions that are called. They are for a sandbox.
	revision int
	earlier  []*workflow
}

// readFile returns a file's scenarios, or else its problems and those of its workflows.
func readFile(path string) ([]*scenario, []string) {
	source, err := flowfile.Read(path)
	if err != nil {
		return nil, located(path, err)
	}
	root, err := flow.Decode(source)
	if err != nil {
		return nil, located(path, err)
	}
	r := &reader{}
	known := r.object(root, "a scenario file", append([]string{"scenarios", "workflow", "load"}, settingKeys...)...)
	elsewhere := r.readWorkflows(path, root)
	var scenarios []*scenario
	if r.workflows != nil && (known || root.Get("scenarios") != nil) {
		scenarios = r.scenarios(root)
	}
	slices.SortStableFunc(r.problems, func(a, b flow.Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	if problems := append(elsewhere, located(path, r.problems)...); problems != nil {
		return nil, problems
	}
	return scenarios, nil
}

// located puts a file's path before each problem in err.
func located(path string, err error) (lines []string) {
	problems, ok := errors.AsType[flow.Problems](err)
	if !ok {
		return []string{fmt.Sprintf("%s: %v", path, err)}
	}
	for _, p := range problems {
		lines = append(lines, path+":"+p.String())
	}
	return lines
}

// readWorkflows sets r.workflows if all of them are valid, and returns the problems that lie in their own files.
func (r *reader) readWorkflows(path string, root *flow.Value) (elsewhere []string) {
	tested := root.Get("workflow")
	if !given(tested) {
		name := flowfile.Stem(flowfile.Stem(path))
		beside := existing(name)
		if len(beside) != 1 {
			r.problem(root.Position, "exactly one of %s.yaml, .yml and .json has to be beside this file, or else name the workflow's file under workflow",
				filepath.Base(name))
			return nil
		}
		tested = &flow.Value{Position: root.Position, Kind: flow.String, Text: filepath.Base(beside[0])}
	}
	var workflows []*workflow
	wanted := append([]*flow.Value{tested}, each(root.Get("load"))...)
	for _, v := range wanted {
		file := filepath.FromSlash(v.Text)
		if !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(path), file)
		}
		w, err := readWorkflow(file)
		switch _, invalid := errors.AsType[flow.Problems](err); {
		case invalid:
			elsewhere = append(elsewhere, located(file, err)...)
		case err != nil:
			r.problem(v.Position, "cannot read the workflow %s: %v", show(v.JSON()), err)
		case slices.ContainsFunc(workflows, func(other *workflow) bool { return other.Name == w.Name }):
			r.problem(v.Position, "a workflow called %q is already loaded", w.Name)
		default:
			workflows = append(workflows, w)
		}
	}
	if len(workflows) == len(wanted) {
		r.workflows = workflows
	}
	return elsewhere
}

func readWorkflow(path string) (*workflow, error) {
	types, err := builtIn()
	if err != nil {
		return nil, err
	}
	source, err := flowfile.Read(path)
	if err != nil {
		return nil, err
	}
	parsed, err := flow.Parse(source, types, nil)
	return &workflow{Workflow: parsed, source: source}, err
}

func (r *reader) scenarios(root *flow.Value) (all []*scenario) {
	shared := r.setting(root, emptySetting())
	list := each(root.Get("scenarios"))
	if len(list) == 0 {
		r.problem(root.Locate([]string{"scenarios"}, true), "a scenario file needs scenarios: a list of at least one, each with a name and a script")
	}
	lines := map[string]int{}
	for _, v := range list {
		if !r.object(v, "a scenario", append([]string{"name", "script"}, settingKeys...)...) {
			continue
		}
		s := &scenario{name: r.text(r.need(v, "name")), line: v.Line, workflows: r.workflows, setting: r.setting(v, shared)}
		if line, taken := lines[s.name]; taken && s.name != "" {
			r.problem(v.Position, "the scenario on line %d has the same name", line)
		}
		lines[s.name], r.start = s.line, s.clock
		s.script = r.script(v, s.input)
		s.secrets, s.stored = splitSecrets(s.secrets, v.Get("script"))
		all = append(all, s)
	}
	return all
}

func emptySetting() setting {
	return setting{
		clock: defaultClock, schedules: true,
		secrets: secret.Set{}, env: map[string]string{}, replies: map[nodeID][]reply{}, state: map[string]node.Item{},
		queues: map[string]StartingQueue{},
	}
}

// setting lays what v says over base.
func (r *reader) setting(v *flow.Value, base setting) setting {
	s := base
	s.secrets, s.env, s.replies, s.state = maps.Clone(base.secrets), maps.Clone(base.env), maps.Clone(base.replies), maps.Clone(base.state)
	s.seed = cmp.Or(r.text(v.Get("seed")), s.seed)
	if schedules := v.Get("schedules"); schedules != nil {
		s.schedules = r.oneOf(schedules, "value", "true", "false") == "true"
	}
	if clock := v.Get("clock"); clock != nil {
		s.clock = r.time(clock)
	}
	if input := v.Get("input"); input != nil {
		s.input = input.JSON()
	}
	for _, m := range r.members(v.Get("secrets"), "secrets") {
		s.secrets[m.Key] = r.text(m.Value)
	}
	for _, m := range r.members(v.Get("env"), "env") {
		s.env[m.Key] = r.text(m.Value)
	}
	for _, m := range r.members(v.Get("state"), "state") {
		s.state[m.Key] = m.Value.JSON()
	}
	s.queues = r.queues(v.Get("queues"), base.queues)
	for _, m := range r.members(v.Get("replies"), "replies") {
		if id, n := r.findNode(m.Position, m.Key); n != nil {
			s.replies[id] = r.replies(m, n)
		}
	}
	return s
}
