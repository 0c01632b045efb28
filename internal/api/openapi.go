package api

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"
)

func newDocument() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[Problem]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title: "Bide", Version: "1",
			Description: "A workflow engine for work that waits. A 2xx reply to a write means that it is on disk.",
		},
		Servers:  []*huma.Server{{URL: apiPrefix}},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
}

// finishDocument says where null really occurs, which huma cannot tell from Go's types.
func finishDocument(doc *huma.OpenAPI) {
	schemas := doc.Components.Schemas.Map()
	for _, schema := range schemas {
		forbidNullLists(schema)
	}
	run := schemas["Run"].Properties
	run["error"] = &huma.Schema{AnyOf: []*huma.Schema{run["error"], {Type: "null"}}}
}

func forbidNullLists(schema *huma.Schema) {
	if schema.Type == huma.TypeArray {
		schema.Nullable = false
	}
	for _, property := range schema.Properties {
		forbidNullLists(property)
	}
	if values, ok := schema.AdditionalProperties.(*huma.Schema); ok {
		forbidNullLists(values)
	}
}

// takesFile documents a body that is a workflow file.
func takesFile(entry *huma.Operation) {
	entry.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		yamlType:           {Schema: &huma.Schema{Type: huma.TypeString}},
		"application/json": {Schema: &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}},
	}}
}

// gives documents the JSON of a 200 that the handler writes by itself.
func gives[T any](s *Server, entry *huma.Operation) {
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
	entry.Responses["200"].Content = map[string]*huma.MediaType{"application/json": {Schema: schema}}
}

func textOrNumber() *huma.Schema {
	return &huma.Schema{AnyOf: []*huma.Schema{{Type: huma.TypeString}, {Type: huma.TypeNumber}}}
}
