package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bide/bide/internal/coord"
	"github.com/bide/bide/internal/store"
	"github.com/bide/bide/node"
)

const answerTime = 30 * time.Second

// route is a webhook trigger.
type route struct {
	Workflow string `json:"workflow"`
	Node     string `json:"node"`
	Method   string `json:"method"`
	Path     string `json:"path"`
}

func parameter(segment string) (name string, ok bool) {
	name, ok = strings.CutPrefix(segment, "{")
	return strings.TrimSuffix(name, "}"), ok
}

// shape is a path without the names of its parameters. Of two that match one request, the lesser is the more exact.
func shape(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if _, ok := parameter(segment); ok {
			segments[i] = "{}"
		} else {
			segments[i] = "=" + segment
		}
	}
	return strings.Join(segments, "/")
}

func routeName(h *node.Hook) string { return routePrefix + coord.Clip(h.Method+" "+shape(h.Path)) }

func (e *Engine) checkRoutes(tx *coord.Tx, p *plan) error {
	own := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(p.triggers)) {
		hook := p.triggers[name].Hook
		if hook == nil {
			continue
		}
		if other, taken := own[routeName(hook)]; taken {
			return node.Errorf(node.ErrInvalidArg, "the nodes %q and %q both take %s /hooks/%s", other, name, hook.Method, hook.Path)
		}
		own[routeName(hook)] = name
		if other := store.Load[route](tx.Tx, routeName(hook)); other != nil && other.Workflow != p.Name {
			return refuse(ErrConflict, "node %q: %s /hooks/%s belongs to the workflow %s", name, hook.Method, other.Path, other.Workflow)
		}
	}
	return nil
}

// routes caches all routes, most exact first, for as long as no workflow changes.
type routes struct{ atomic.Pointer[routeTable] }

type routeTable struct {
	catalog int64
	routes  []*route
}

func (e *Engine) routeTable(r *store.Reader) *routeTable {
	catalog := r.Catalog()
	if table := e.routes.Load(); table != nil && table.catalog == catalog {
		return table
	}
	table := &routeTable{catalog: catalog}
	for after, more := "", true; more; {
		var objects []*store.Object
		objects, more = r.Objects(routePrefix, after, maxLimit)
		for _, o := range objects {
			after = o.Name
			if route, err := decode[route]("a webhook", o.Data); err == nil {
				table.routes = append(table.routes, route)
			} else {
				e.log.Error("a webhook is left out until its workflow is saved again", "record", o.Name, "error", err)
			}
		}
	}
	slices.SortFunc(table.routes, func(a, b *route) int { return strings.Compare(shape(a.Path), shape(b.Path)) })
	if r.Err() == nil {
		e.routes.Store(table)
	}
	return table
}

func (r *route) match(segments []string) (params map[string]string, ok bool) {
	if strings.Count(r.Path, "/")+1 != len(segments) {
		return nil, false
	}
	params = map[string]string{}
	for i, segment := range strings.Split(r.Path, "/") {
		if name, ok := parameter(segment); ok && segments[i] != "" {
			params[name] = segments[i]
		} else if segment != segments[i] {
			return nil, false
		}
	}
	return params, true
}

func (t *routeTable) find(method, escapedPath string) (*route, map[string]string, error) {
	err := error(node.Errorf(node.ErrNotFound, "no webhook has this path"))
	segments := strings.Split(strings.TrimSuffix(escapedPath, "/"), "/")
	for i, segment := range segments {
		text, bad := url.PathUnescape(segment)
		if segments[i] = text; bad != nil {
			return nil, nil, err
		}
	}
	for _, r := range t.routes {
		if params, ok := r.match(segments); ok && r.Method == method {
			return r, params, nil
		} else if ok {
			err = refuse(ErrMethod, "this webhook takes %s, not %s", r.Method, method)
		}
	}
	return nil, nil, err
}

// Hooked is the run that a webhook has started.
type Hooked struct {
	Run string
	// Asking is set if the webhook replies with the run's answer.
	Asking bool
}

// Hook starts a run for a request to a webhook. path is escaped, and follows /hooks/.
func (e *Engine) Hook(ctx context.Context, request *http.Request, path string, body []byte) (Hooked, error) {
	key := request.Header.Get("Idempotency-Key")
	for tries := 0; ; tries++ {
		b, err := e.accept(ctx, request, path, body)
		var id int64
		if err = cmp.Or(err, checkOptionalKey("idempotency key", key)); err == nil {
			b.once = onceName(hookKeyPrefix, b.workflow+" "+b.node, key)
			id, err = e.begin(ctx, b)
		}
		switch {
		case errors.Is(err, errOutdated) && tries < 10:
		case err != nil:
			return Hooked{}, err
		default:
			return Hooked{Run: formatRun(id), Asking: b.asking}, nil
		}
	}
}

// accept finds a request's webhook, and has it check the credential and make the item.
func (e *Engine) accept(ctx context.Context, request *http.Request, path string, body []byte) (b beginning, err error) {
	r := e.store.Read(ctx)
	route, params, err := e.routeTable(r).find(request.Method, path)
	if err = cmp.Or(r.Err(), err); err != nil {
		return b, err
	}
	w, err := readWorkflow(r, route.Workflow)
	if err != nil {
		return b, err
	}
	p, err := e.plan(ctx, w.Name, w.Revision)
	if err != nil {
		return b, err
	}
	hook := p.triggers[route.Node].Hook
	if hook == nil || hook.Path != route.Path || hook.Method != route.Method {
		return b, errOutdated
	}
	item, err := hook.Accept(node.HookRequest{Request: request, Body: body, Params: params, Now: e.Now(), Secret: e.secrets.Use().Get})
	if err == nil && len(item) > maxBatchBytes {
		err = node.Errorf(node.ErrInvalidArg, "the request is larger than 16 MiB as an item")
	}
	return beginning{revisionID: revisionID{w.Name, w.Revision}, node: route.Node, input: item, asking: hook.Answer}, err
}

// Answer is the first answer of a run that is being asked, or nil. settled is false while one may yet come.
func (e *Engine) Answer(ctx context.Context, id string) (answer node.Item, settled bool, err error) {
	r := e.store.Read(ctx)
	run, state, err := readRun(r, id)
	switch {
	case err != nil:
		return nil, false, err
	case state.Answer == nil:
		return nil, !run.Status.Live(), nil
	case state.Answer.Blob == 0:
		return state.Answer.Inline, true, nil
	}
	return r.Blob(run.ID, state.Answer.Blob), true, r.Err()
}

// AwaitAnswer returns nil if the run ends without an answer, or takes too long. The run goes on either way.
func (e *Engine) AwaitAnswer(ctx context.Context, id string) (answer node.Item) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	_ = e.hold(ctx, parseRun(id), func() (settled bool, err error) {
		answer, settled, err = e.Answer(ctx, id)
		return settled, err
	})
	return answer
}
