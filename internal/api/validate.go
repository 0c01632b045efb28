package api

import (
	"context"
	"errors"
	"strconv"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/node"
)

type validation struct {
	Problems   []Fault                  `json:"problems"`
	Definition node.Item                `json:"definition,omitempty" doc:"What a save would store, if the file is valid."`
	Outputs    map[string][]node.Output `json:"outputs,omitempty" doc:"The outputs that each node's type and fields give it, even in an invalid file."`
}

func (s *Server) validate(ctx context.Context, _ *none) (*reply[validation], error) {
	source := exchangeOf(ctx).body
	// Parse reports whatever keeps the file from decoding.
	file, _ := flow.Decode(source)
	previous, err := s.saved(ctx, textOf(file.Get("name")))
	if err != nil {
		return nil, err
	}
	result := validation{Outputs: s.outputs(file, previous)}
	workflow, err := flow.Parse(source, s.Engine.Types(), previous)
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		result.Problems = fileFaults(problems)
		return replyWith(result, nil)
	} else if err != nil {
		return nil, err
	}
	result.Definition = workflow.Definition
	return replyWith(result, nil)
}

// saved returns the revision from which a save would take its nodes' versions, or nil.
func (s *Server) saved(ctx context.Context, name string) (*flow.Workflow, error) {
	current, err := s.Engine.Workflow(ctx, name, 0)
	if errors.Is(err, node.ErrNotFound) || errors.Is(err, node.ErrInvalidArg) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// One whose node types have gone has no versions to hand on.
	workflow, _ := flow.Load(current.Definition, s.Engine.Types())
	return workflow, nil
}

// outputs reads each node by itself, since an editor needs a node's outputs
// before they are wired and the file is valid.
func (s *Server) outputs(file *flow.Value, previous *flow.Workflow) map[string][]node.Output {
	nodes := file.Get("nodes")
	if nodes == nil || len(nodes.Elements) > flow.MaxNodes {
		return nil
	}
	outputs := map[string][]node.Output{}
	for _, n := range nodes.Elements {
		name, kind := textOf(n.Get("name")), textOf(n.Get("type"))
		version, err := strconv.Atoi(textOf(n.Get("version")))
		if err != nil && previous != nil {
			if old := previous.Node(name); old != nil && old.Type.Type == kind {
				version = old.Type.Version
			}
		}
		if t, ok := s.Engine.Types().Find(kind, version); ok {
			bound, _ := t.Bind(n.Get("with").JSON())
			outputs[name] = bound.Outputs
		}
	}
	return outputs
}

func textOf(v *flow.Value) string {
	if v == nil {
		return ""
	}
	return v.Text
}
