package node_test

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/bide/bide/node"
)

func TestContractFollowsBehaviourOnly(t *testing.T) {
	type worded struct {
		N []int `json:"n" doc:"Some." min:"1"`
	}
	type reworded struct {
		N []int `json:"n" doc:"Several." min:"1"`
	}
	type changed struct {
		N []int `json:"n" doc:"Some." min:"2"`
	}
	base := node.Define(node.Def[worded]{Type: "t"})
	same := node.Define(node.Def[reworded]{Type: "t", Summary: "New.", Outputs: []node.Output{{Name: node.Done, Doc: "New."}}})
	if base.Contract != same.Contract || len(base.Contract) != 64 || same.Fields[0].Doc == "" || same.Outputs[0].Doc == "" {
		t.Errorf("rewording: %+v and %+v", base.Spec, same.Spec)
	}
	for _, other := range []*node.Type{
		node.Define(node.Def[changed]{Type: "t"}),
		node.Define(node.Def[worded]{Type: "t", Version: 2}),
		node.Define(node.Def[worded]{Type: "t", Traits: node.Traits{Apart: true}}),
	} {
		if other.Contract == base.Contract {
			t.Errorf("%+v keeps the contract", other.Spec)
		}
	}
}

func panics[F any](name string) (did bool) {
	defer func() { did = recover() != nil }()
	node.Define(node.Def[F]{Type: name})
	return false
}

func TestMalformedDefsPanic(t *testing.T) {
	for name, did := range map[string]bool{
		"no name":   panics[struct{}](""),
		"no struct": panics[int]("t"),
		"no tag":    panics[struct{ A int }]("t"),
		"odd type": panics[struct {
			A uint8 `json:"a"`
		}]("t"),
		"bad default": panics[struct {
			A int `json:"a" default:"x"`
		}]("t"),
		"bad show": panics[struct {
			A int `json:"a" show:"b=1"`
		}]("t"),
	} {
		if !did {
			t.Errorf("%s: no panic", name)
		}
	}
}

func TestRegistry(t *testing.T) {
	v1, v2 := node.Define(node.Def[struct{}]{Type: "t"}), node.Define(node.Def[struct{}]{Type: "t", Version: 2})
	r, err := node.NewRegistry(v2, v1)
	if err != nil {
		t.Fatal(err)
	}
	for version, want := range map[int]*node.Type{0: v2, 1: v1, 2: v2, 3: nil} {
		if got, ok := r.Find("t", version); got != want || ok != (want != nil) {
			t.Errorf("version %d: got %v", version, got)
		}
	}
	if _, err := node.NewRegistry(v1, v2, v1); err == nil {
		t.Error("a version was taken twice")
	}
}

func TestDefaultFunctions(t *testing.T) {
	plain := mustBind(t, node.Define(node.Def[struct{}]{Type: "plain"}), "{}")
	calls := mustBind(t, node.Define(node.Def[struct{}]{
		Type: "calls",
		Call: func(context.Context, *node.Context, *struct{}) (node.Item, error) { return nil, errors.New("down") },
	}), "{}")
	c := at("1")
	is := func(want node.Result) func(node.Result, error) {
		return func(got node.Result, err error) {
			t.Helper()
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		}
	}
	is(node.Out(node.Done, c.Item))(plain.Run(c))
	is(node.Out(node.TimedOut, c.Item))(plain.Resume(c, node.Outcome{Output: node.TimedOut}))
	is(node.Out(node.Done, node.Item("2")))(plain.Resume(c, node.Outcome{Value: node.Item("2")}))
	is(node.Wait{For: node.Request{Call: &node.Call{Lane: "calls"}}})(calls.Run(c))
	is(node.Emit{Output: node.Done})(calls.Resume(c, node.Outcome{Output: node.Done}))
	if _, err := calls.Call(t.Context(), c); !errors.Is(err, node.ErrFailed) {
		t.Errorf("a plain error became %#v", err)
	}
}

func TestFieldsOfACall(t *testing.T) {
	type fields struct {
		Host  string `json:"host" route:"true"`
		Token string `json:"token"`
		Port  int    `json:"port"`
	}
	typ := probe(node.Def[fields]{
		Traits: node.Traits{Secrets: true},
		Call:   func(_ context.Context, _ *node.Context, f *fields) (node.Item, error) { return node.Item(f.Token), nil },
	})
	c := at(`{"h":"shop"}`)
	c.Secret = func(string) (string, bool) { return "hunter2", true }
	b := mustBind(t, typ, `{"host":"{{ h }}","token":"{{ secrets.A }}"}`)
	if got := fieldsOf[fields](t)(b.Run(c)); got != (fields{Host: "shop"}) {
		t.Errorf("Run saw %+v", got)
	}
	if got, err := b.Call(t.Context(), c); string(got) != "hunter2" || err != nil {
		t.Errorf("Call saw %s, %v", got, err)
	}
	_, err := mustBind(t, typ, `{"port":"{{ secrets.A }}"}`).Call(t.Context(), c)
	if !errors.Is(err, node.ErrInvalidArg) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a secret of the wrong kind gave %v", err)
	}
}
