package bide_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/bide/bide"
	"github.com/bide/bide/bidetest"
	"github.com/bide/bide/internal/store/storetest"
	"github.com/bide/bide/node"
)

// restarter opens engine after engine on one store.
type restarter struct {
	*testing.T
	*bide.Engine
	place storetest.Place
}

func onEachStore(t *testing.T, test func(*restarter)) {
	storetest.Each(t, func(t *testing.T, place storetest.Place) { test(&restarter{T: t, place: place}) })
}

// open first cuts off whatever the previous engine is doing.
func (r *restarter) open(types ...*node.Type) {
	if r.Engine != nil {
		now, cancel := context.WithCancel(r.Context())
		cancel()
		_ = r.Close(now) // it reports the calls that it cut off
	}
	r.Engine = bidetest.Open(r, bide.Options{Dir: r.place.Dir, DatabaseURL: r.place.URL, Nodes: types, Token: "token"})
}

// start saves a workflow of one node, if that is given, and starts a run.
func (r *restarter) start(workflow, only string) string {
	if only != "" {
		must(r.Save(r.Context(), fmt.Appendf(nil, "{name: %s, nodes: [%s]}", workflow, only)))
	}
	return must(r.Start(r.Context(), workflow, nil))
}

func (r *restarter) expect(id, output string) {
	r.Helper()
	must(r.Advance(r.Context(), time.Hour))
	if run := must(r.Engine.Run(r.Context(), id)); run.Status != bide.Succeeded || string(run.Output) != output {
		r.Errorf("the run is %s with %s (%v), want the output %s", run.Status, run.Output, run.Error, output)
	}
}

// versioned waits a minute, and puts out its own version.
func versioned(version int) *node.Type {
	return node.Define(node.Def[struct{}]{
		Type: "which", Version: version,
		Run: func(c *node.Context, _ *struct{}) (node.Result, error) {
			return node.Wait{Until: c.Now.Add(time.Minute)}, nil
		},
		Resume: func(*node.Context, *struct{}, node.Outcome) (node.Result, error) {
			return node.Out(node.Done, must(json.Marshal(version))), nil
		},
	})
}

func TestSavedWorkflowKeepsItsNodeVersion(t *testing.T) {
	onEachStore(t, func(r *restarter) {
		r.open(versioned(1))
		asleep := r.start("old", "{name: A, type: which}")
		must(r.Advance(r.Context(), 0))

		r.open(versioned(1), versioned(2))
		for id, version := range map[string]string{
			asleep:                                   "1",
			r.start("old", ""):                       "1",
			r.start("old", "{name: A, type: which}"): "1",
			r.start("new", "{name: A, type: which}"): "2",
			r.start("pinned", "{name: A, type: which, version: 1}"): "1",
			r.start("old", "{name: A, type: which, version: 2}"):    "2",
		} {
			r.expect(id, version)
		}
	})
}

func TestCallThatIsCutOffIsRepeatedWithItsKey(t *testing.T) {
	onEachStore(t, func(r *restarter) {
		keys := make(chan string, 10)
		charge := func(answer func(context.Context) (node.Item, error)) *node.Type {
			return node.Define(node.Def[struct{}]{
				Type: "charge", Version: 1,
				Call: func(ctx context.Context, c *node.Context, _ *struct{}) (node.Item, error) {
					keys <- c.IdempotencyKey()
					return answer(ctx)
				},
			})
		}
		r.open(charge(func(ctx context.Context) (node.Item, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}))
		id := r.start("pay", "{name: A, type: charge}")
		first := <-keys

		r.open(charge(func(context.Context) (node.Item, error) { return node.Item(`"charged"`), nil }))
		r.expect(id, `"charged"`)
		if count, second := len(keys), <-keys; count != 1 || first == "" || second != first {
			r.Errorf("after %q came %d calls, the first with %q", first, count, second)
		}
	})
}

type pickupFields struct {
	Parcel node.Key `json:"parcel" required:"true" doc:"The parcel's number."`
}

var pickup = node.Define(node.Def[pickupFields]{
	Type: "pickup", Version: 1, Summary: "Waits until a parcel is collected.",
	Run: func(c *node.Context, f *pickupFields) (node.Result, error) {
		state, err := json.Marshal(c.Now.Format(time.Kitchen))
		return node.Wait{For: node.Request{Listen: &node.Listen{Key: "collected:" + string(f.Parcel)}}, State: state}, err
	},
	Resume: func(c *node.Context, _ *pickupFields, o node.Outcome) (node.Result, error) {
		return node.Out(node.Done, fmt.Appendf(nil, `{"since":%s,"by":%s}`, c.State, o.Value)), nil
	},
})

func TestWaitKeepsItsStateThroughARestart(t *testing.T) {
	onEachStore(t, func(r *restarter) {
		r.open(pickup)
		id := r.start("parcel", "{name: A, type: pickup, with: {parcel: 7}}")
		must(r.Advance(r.Context(), time.Hour))

		r.open(pickup)
		if waits := must(r.Waits(r.Context(), id)); len(waits) != 1 || waits[0].Kind != "pickup" || waits[0].Key != "collected:7" {
			r.Errorf("the waits are %+v", waits)
		}
		must(r.Signal(r.Context(), "collected:7", "Ada"))
		r.expect(id, `{"since":"9:00AM","by":"Ada"}`)
	})
}

func TestSpecGivesValidationFormAndSchema(t *testing.T) {
	engine := bidetest.Open(t, bide.Options{Nodes: []*node.Type{pickup}, Token: "token"})
	_, err := engine.Save(t.Context(), []byte("{name: w, nodes: [{name: A, type: pickup, with: {parcle: 7}}]}"))
	if !errors.Is(err, bide.ErrInvalid) || !strings.Contains(err.Error(), `did you mean "parcel"`) {
		t.Errorf("a misspelt field gives %v", err)
	}
	for _, path := range []string{"/api/v1/nodes", "/api/v1/schema"} {
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer token")
		if engine.Handler().ServeHTTP(reply, request); !strings.Contains(reply.Body.String(), "The parcel's number.") {
			t.Errorf("%s does not describe the type", path)
		}
	}
}
