package api

import (
	"context"

	"github.com/bide/bide/internal/access"
	"github.com/bide/bide/internal/rawjson"
	"github.com/bide/bide/internal/view"
	"github.com/bide/bide/node"
)

func (s *Server) signalRoutes() {
	routeDirect(s, op("sendSignal", "POST /signals", access.Send, "Send a signal"), noParams, s.sendSignal)
	route(s, search("listSignals", "GET /signals", access.Read, "List kept signals, newest first"), s.listSignals)
	route(s, op("deleteSignal", "DELETE /signals/{id}", access.Operate, "Delete a kept signal, so that no further wait gets it"), s.deleteSignal)
}

type signalRequest struct {
	EventKey  key       `json:"eventKey"`
	Action    string    `json:"action,omitempty" enum:"signal,cancel,reschedule" doc:"signal by default."`
	Payload   node.Item `json:"payload,omitempty" doc:"{} by default."`
	Deliver   string    `json:"deliver,omitempty" enum:"all,one" doc:"To every run (the default), or to the oldest wait."`
	TTL       duration  `json:"ttl,omitzero" doc:"How long it is kept; a year by default. 0 reaches only open waits."`
	DedupeKey key       `json:"dedupeKey,omitzero" doc:"While it is kept, a second signal with both keys the same does nothing."`
	Until     instant   `json:"until,omitzero" doc:"The new deadline of a reschedule. Without an offset, it is in UTC."`
}

type signalled struct {
	Woke int `json:"woke" doc:"How many waits it ended or moved there and then."`
}

func (s *Server) sendSignal(ctx context.Context, _ *none, body *signalRequest) (*reply[signalled], error) {
	var c checker
	signal := node.Signal{
		Key:       c.key("eventKey", body.EventKey),
		Action:    c.oneOf("action", body.Action, node.ActionSignal, node.ActionCancel, node.ActionReschedule),
		Payload:   orEmpty(body.Payload),
		One:       c.oneOf("deliver", body.Deliver, "all", "one") == "one",
		TTL:       c.duration("ttl", body.TTL, node.DefaultTTL),
		DedupeKey: c.key("dedupeKey", body.DedupeKey),
		Until:     c.instant("until", body.Until),
	}
	c.require("eventKey", body.EventKey.Item)
	if signal.Action == node.ActionReschedule {
		c.require("until", body.Until.Item)
	} else if !rawjson.IsNull(body.Until.Item) {
		c.fail("until", `belongs to "action": "reschedule"`)
	}
	if err := c.err(); err != nil {
		return nil, err
	}
	woke, err := s.Engine.Signal(ctx, signal)
	return replyWith(signalled{Woke: woke}, err)
}

type signalSearch struct {
	Key     string `query:"key"`
	Untaken bool   `query:"untaken" doc:"Only those that have ended no wait."`
	Paging
}

func (s *Server) listSignals(ctx context.Context, p *signalSearch) (*list[view.Signal], error) {
	return listOf(s.Engine.Signals(ctx, view.SignalFilter{Key: p.Key, Untaken: p.Untaken}, p.paging()))
}

func (s *Server) deleteSignal(ctx context.Context, p *ByID) (*none, error) {
	return nil, s.Engine.DeleteSignal(ctx, p.ID)
}
