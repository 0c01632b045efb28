package scenario

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bide/bide/flow"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/node"
)

// hook is a webhook request. The engine may hold it for an answer while the script goes on.
type hook struct {
	// run is the run that it started, if it is being held.
	run    string
	cancel context.CancelFunc
	// done is closed once hooked and err are set.
	done   chan struct{}
	hooked engine.Hooked
	err    error
	// answered is what it had been answered with at the end of the latest entry.
	answered node.Item
}

func (r *reader) webhook(v *flow.Value) action {
	path := strings.TrimPrefix(strings.TrimPrefix(r.text(r.need(v, "path")), "/hooks/"), "/")
	target, err := url.Parse(publicURL + "/hooks/" + path)
	if err != nil {
		r.problem(v.Get("path").Position, "%q is no path: %v", clip(path), errors.Unwrap(err))
		return nil
	}
	if query := url.Values(r.values(v.Get("query"), "query", strings.Clone)).Encode(); query != "" {
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+query, "&")
	}
	method, sent := cmp.Or(strings.ToUpper(r.text(v.Get("method"))), http.MethodPost), r.message(v)
	return func(ctx context.Context, s *stage) error {
		request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(sent.body))
		if err != nil {
			return err
		}
		request.Header = sent.header.Clone()
		return s.send(ctx, request, sent.body)
	}
}

// send returns once the engine has replied to the request, or has started a run for it.
func (s *stage) send(ctx context.Context, request *http.Request, body []byte) error {
	s.hook.hangUp()
	before, err := s.newestRun(ctx)
	if err != nil {
		return err
	}
	held, cancel := context.WithCancel(ctx)
	h := &hook{cancel: cancel, done: make(chan struct{})}
	s.hook = h
	go func() {
		defer close(h.done)
		h.hooked, h.err = s.engine.Hook(held, request, strings.TrimPrefix(request.URL.EscapedPath(), "/hooks/"), body)
	}()
	for {
		select {
		case <-h.done:
			return h.err
		case <-s.committed:
		}
		if newest, err := s.newestRun(ctx); err != nil {
			return err
		} else if newest.ID != before.ID {
			h.run = newest.ID
			return nil
		}
	}
}

// newestRun is the latest run that no other run has called, or else the zero Run.
func (s *stage) newestRun(ctx context.Context) (engine.Run, error) {
	for cursor := ""; ; {
		page, err := s.engine.Runs(ctx, engine.RunFilter{}, engine.Paging{Cursor: cursor, Limit: 10})
		if i := slices.IndexFunc(page.Items, func(r engine.Run) bool { return r.Parent == "" }); i >= 0 {
			return page.Items[i], nil
		}
		if cursor = page.Next; err != nil || cursor == "" {
			return engine.Run{}, err
		}
	}
}

// hangUp ends the request, so that no later answer reaches it.
func (h *hook) hangUp() {
	if h != nil {
		h.cancel()
		<-h.done
		h.run = ""
	}
}

// collectAnswer takes the held request's reply, if its run has given an answer by now.
func (s *stage) collectAnswer(ctx context.Context) error {
	h := s.hook
	if h == nil {
		return nil
	}
	if h.run != "" {
		if answered, err := s.hasAnswered(ctx, h.run); !answered {
			return err
		}
	}
	<-h.done
	h.run, h.answered = "", h.hooked.Answer
	return nil
}

// hasAnswered reports whether an answer node of a run has done its work. Its step may still be held up by delayAfter.
func (s *stage) hasAnswered(ctx context.Context, id string) (bool, error) {
	run, noRun := s.engine.Run(ctx, id)
	steps, noSteps := s.steps(ctx, id)
	waits, noWaits := s.waits(ctx, id)
	if err := cmp.Or(noRun, noSteps, noWaits); err != nil {
		return false, err
	}
	w := s.workflows[slices.IndexFunc(s.workflows, func(w *workflow) bool { return w.Name == run.Workflow })]
	answers := func(name string) bool { return w.Node(name).Type.Type == "answer" }
	return slices.ContainsFunc(steps, func(step engine.Step) bool { return answers(step.Node) }) ||
		slices.ContainsFunc(waits, func(wait engine.Wait) bool {
			return answers(wait.Node) && wait.Kind == "delay" && w.Node(wait.Node).DelayBefore == 0
		}), nil
}
