package api

import (
	"context"
	"net/http"

	"github.com/bide/bide/internal/access"
	"github.com/bide/bide/internal/engine"
	"github.com/bide/bide/internal/ids"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/refusal"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

func (s *Server) runRoutes() {
	start := op("startRun", "POST /workflows/{name}/runs", access.StartRuns, "Start a run")
	start.DefaultStatus = http.StatusCreated
	routeDirect(s, start, readStartParams, s.startRun)
	route(s, search("listRuns", "GET /runs", access.ReadRuns, "List runs, newest first"), s.listRuns)
	route(s, op("getRun", "GET /runs/{id}", access.ReadRuns, "Read a run"), s.getRun)
	route(s, op("listSteps", "GET /runs/{id}/steps", access.ReadRuns, "List a run's steps, oldest first"), s.listSteps)
	route(s, op("listEvents", "GET /runs/{id}/events", access.ReadRuns, "List a run's failed tries and what operators did to it, oldest first"), s.listEvents)
	route(s, op("listWorking", "GET /runs/{id}/working", access.ReadRuns, "Name the nodes at which a run has an open scope or a call in flight"), s.listWorking)
	route(s, op("cancelRun", "POST /runs/{id}/cancel", access.Operate, "Cancel a run for good"), s.cancelRun)
	routeJSON(s, op("migrateRun", "POST /runs/{id}/migrate", access.Operate, "Move a live or failed run to another revision"), s.migrateRun)
	routeJSON(s, op("retryRun", "POST /runs/{id}/retry", access.Operate, "Take up a failed run where it failed"), s.retryRun)
}

type startParams struct {
	ByName
	IdempotencyKey string `header:"Idempotency-Key" doc:"A repeat gets the id of the first request's run; 422 if its input differs."`
}

func readStartParams(r *http.Request) *startParams {
	return &startParams{ByName{r.PathValue("name")}, r.Header.Get("Idempotency-Key")}
}

type startRequest struct {
	Input  node.Item `json:"input,omitempty" doc:"The run's first item; {} by default."`
	Labels labels    `json:"labels,omitempty" doc:"Names and values to find the run by, beside those of its workflow."`
}

type started struct {
	ID string `json:"id"`
}

func (s *Server) startRun(ctx context.Context, p *startParams, body *startRequest) (*reply[started], error) {
	if !callerOf(ctx).MayUse(p.Name) {
		return nil, refusal.NoWorkflow(p.Name)
	}
	start := engine.Start{Workflow: p.Name, Input: body.Input, Labels: body.Labels.Item, IdempotencyKey: p.IdempotencyKey, Client: clientName(ctx)}
	if p.IdempotencyKey != "" {
		// Marshal drops the space between tokens, which is no difference.
		request := rawjson.Marshal(orEmpty(body.Input))
		if start.Labels != nil {
			request = append(request, rawjson.Marshal(start.Labels)...)
		}
		start.Fingerprint = ids.Fingerprint([]byte(exchangeOf(ctx).query), request)
	}
	id, err := s.Engine.Start(ctx, start)
	return replyWith(started{ID: id}, err)
}

func (s *Server) getRun(ctx context.Context, p *ByID) (*reply[view.Run], error) {
	return replyWith(s.readRun(ctx, p.ID))
}

func (s *Server) listSteps(ctx context.Context, p *partsOf) (*list[view.Step], error) {
	if err := s.checkRun(ctx, p.ID); err != nil {
		return nil, err
	}
	return listOf(s.Engine.Steps(ctx, p.ID, p.paging()))
}

func (s *Server) listEvents(ctx context.Context, p *partsOf) (*list[view.Event], error) {
	if err := s.checkRun(ctx, p.ID); err != nil {
		return nil, err
	}
	return listOf(s.Engine.Events(ctx, p.ID, p.paging()))
}

func (s *Server) listWorking(ctx context.Context, p *ByID) (*list[string], error) {
	if _, err := s.readRun(ctx, p.ID); err != nil {
		return nil, err
	}
	names, err := s.Engine.Working(ctx, p.ID)
	return listOf(view.Page[string]{Items: names}, err)
}

func (s *Server) cancelRun(ctx context.Context, p *ByID) (*reply[view.Run], error) {
	if err := s.Engine.Cancel(ctx, p.ID); err != nil {
		return nil, err
	}
	return s.getRun(ctx, p)
}

type migrationRequest struct {
	Revision revision          `json:"revision,omitempty" doc:"The revision to move to. By default a migration takes the latest, and a retry moves nothing."`
	Rename   map[string]string `json:"rename,omitempty" doc:"The new names of nodes by their old ones. Other nodes are matched by name."`
}

func (s *Server) moveRun(ctx context.Context, p *ByID, body *migrationRequest, command func(context.Context, string, view.Migration) error) (*reply[view.Run], error) {
	var c checker
	to := view.Migration{Revision: c.revision("revision", body.Revision), Rename: body.Rename}
	if err := c.err(); err != nil {
		return nil, err
	}
	if err := command(ctx, p.ID, to); err != nil {
		return nil, err
	}
	return s.getRun(ctx, p)
}

func (s *Server) retryRun(ctx context.Context, p *ByID, body *migrationRequest) (*reply[view.Run], error) {
	return s.moveRun(ctx, p, body, s.Engine.RetryOn)
}

func (s *Server) migrateRun(ctx context.Context, p *ByID, body *migrationRequest) (*reply[view.Run], error) {
	return s.moveRun(ctx, p, body, s.Engine.Migrate)
}
