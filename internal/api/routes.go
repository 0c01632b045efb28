package api

import (
	"cmp"
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/bide/bide/internal/view"
)

func (s *Server) addRoutes() {
	format := huma.Format{Marshal: encode}
	s.api = humago.NewWithPrefix(s.mux, apiPrefix, huma.Config{
		OpenAPI:      newDocument(),
		Formats:      map[string]huma.Format{"application/json": format, problemJSON: format},
		Transformers: []huma.Transformer{restate},
	})
	s.api.UseMiddleware(authorize)
	s.workflowRoutes()
	s.draftRoutes()
	s.testRoutes()
	s.runRoutes()
	s.operationRoutes()
	s.waitRoutes()
	s.signalRoutes()
	s.queueRoutes()
	s.limiterRoutes()
	s.stateRoutes()
	s.sourceRoutes()
	s.catalogRoutes()
	s.systemRoutes()
	s.tokenRoutes()
	s.fileRoutes()
	s.secretRoutes()
	finishDocument(s.api.OpenAPI())
	s.mux.HandleFunc("GET "+apiPrefix+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, s.api.OpenAPI())
	})
	s.mux.HandleFunc("/", s.serveUnrouted)
}

// serveUnrouted tells an unknown address from a wrong method.
func (s *Server) serveUnrouted(w http.ResponseWriter, r *http.Request) {
	var methods []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			methods = append(methods, method)
		}
	}
	if methods == nil {
		notFound(r).write(w)
		return
	}
	allow(w, r, methods...)
}

func notFound(r *http.Request) *Problem {
	return refuse(http.StatusNotFound, "there is no %s %.200q; %s/openapi.json lists what the API has", r.Method, r.URL.Path, apiPrefix)
}

// route adds an operation with parameters P and reply O, and returns its entry in the document.
func route[P, O any](s *Server, o operation, handle func(context.Context, *P) (*O, error)) *huma.Operation {
	huma.Register(s.api, o.documented(), func(ctx context.Context, params *P) (*O, error) {
		out, err := handle(ctx, params)
		if err != nil {
			return nil, s.explain(o.OperationID, err)
		}
		return out, nil
	})
	item := s.api.OpenAPI().Paths[o.Path]
	return map[string]*huma.Operation{
		http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPut: item.Put,
		http.MethodPatch: item.Patch, http.MethodDelete: item.Delete,
	}[o.Method]
}

// routeJSON adds an operation with a body B. The body enters the document only
// after huma has built the handler, which keeps huma from decoding it.
func routeJSON[P, B, O any](s *Server, o operation, handle func(context.Context, *P, *B) (*O, error)) *huma.Operation {
	entry := route(s, o, func(ctx context.Context, params *P) (*O, error) {
		var body B
		if err := decode(exchangeOf(ctx).body, &body); err != nil {
			return nil, err
		}
		return handle(ctx, params, &body)
	})
	schemas := s.api.OpenAPI().Components.Schemas
	schema := schemas.Schema(reflect.TypeFor[B](), true, "")
	entry.RequestBody = &huma.RequestBody{
		Required: len(schemas.SchemaFromRef(schema.Ref).Required) > 0,
		Content:  map[string]*huma.MediaType{"application/json": {Schema: schema}},
	}
	return entry
}

// routeDirect is [routeJSON] for the operations that carry nearly all of a server's load. huma still routes, authorizes and
// documents them, but its reflection over parameters and replies would add a twentieth to their time.
// params has to read what the tags of P say.
func routeDirect[P, B, O any](s *Server, o operation, params func(*http.Request) *P, handle func(context.Context, *P, *B) (*reply[O], error)) {
	o.Middlewares = huma.Middlewares{func(request huma.Context, _ func(huma.Context)) {
		r, w := humago.Unwrap(request)
		var body B
		var out *reply[O]
		err := decode(exchangeOf(r.Context()).body, &body)
		if err == nil {
			out, err = handle(r.Context(), params(r), &body)
		}
		if err != nil {
			s.explain(o.OperationID, err).write(w)
			return
		}
		writeJSON(w, cmp.Or(o.DefaultStatus, http.StatusOK), &out.Body)
	}}
	routeJSON(s, o, handle)
}

// none is no parameters, or a reply of 204.
type none = struct{}

func noParams(*http.Request) *none { return nil }

// reply is a JSON reply.
type reply[T any] struct{ Body T }

func replyWith[T any](body T, err error) (*reply[T], error) { return &reply[T]{Body: body}, err }

// list is a reply with a page of a list.
type list[T any] = reply[Page[T]]

// Page is an [view.Page] as it is sent.
type Page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next" doc:"The cursor of the next page; null on the last."`
}

func listOf[T any](p view.Page[T], err error) (*list[T], error) {
	return replyWith(Page[T]{Items: p.Items, Next: orNull(p.Next)}, err)
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// ByID is the parameter of an operation on one thing.
type ByID struct {
	ID string `path:"id"`
}

// Paging is the parameters of a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The previous page's next."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (p Paging) paging() view.Paging { return view.Paging(p) }

type partsOf struct {
	ByID
	Paging
}
