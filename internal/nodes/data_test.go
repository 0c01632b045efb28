package nodes_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/bide/bide/node"
)

func TestDataNodes(t *testing.T) {
	passed := []node.Item{node.Item(order)}
	runSteps(t, []step{
		{node: `set: {values: {a: {c: 2}}}`, item: `{"a":{"b":1},"z":1}`, want: leaves(node.Done, `{"a":{"c":2},"z":1}`)},
		{node: `set: {values: {a: "{{ item }}"}}`, item: `5`, want: leaves(node.Done, `{"a":5}`)},
		{node: `set: {values: "{{ rows }}", replace: true}`, want: leaves(node.Done, `[1,2,3]`)},
		{node: `set: {values: "{{ rows }}"}`, fails: node.ErrInvalidArg},
		{node: `set: {values: {a: 1}, into: cache}`, want: node.Emit{Output: node.Done, Items: passed, Cache: node.Item(`{"a":1}`)}},
		{node: `set: {values: "{{ item }}", into: cache}`, item: `5`, fails: node.ErrInvalidArg},
		{node: `split: {items: "{{ item }}"}`, item: `[1,null,"{{ x }}"]`, want: node.Emit{Output: node.Done, Items: itemList(`[1,null,"{{ x }}"]`)}},
		{node: `split: {items: "{{ id }}"}`, fails: node.ErrInvalidArg},
		{node: `aggregate: {}`, item: `[1,2]`, want: leaves(node.Done, `{"items":[1,2]}`)},
		{node: `log: {}`, want: leaves(node.Done, order)},
		{node: `log: {message: "{{ rows }}"}`, want: node.Emit{Output: node.Done, Items: passed, Log: "[1,2,3]"}},
		{node: `answer: {value: "{{ id }}"}`, want: node.Emit{Output: node.Done, Items: itemList(`[{"answer":7}]`), Answer: node.Item(`7`)}},
		{node: `code: {source: "function main() {}"}`, want: asks(node.Request{Call: &node.Call{Lane: "code:shop"}})},
	})
}

func TestLogicNodes(t *testing.T) {
	const choose = `choose: {options: [{name: high, when: item > 5}, {name: low, when: item > 1}]}`
	runSteps(t, []step{
		{node: `if: {condition: id > 5}`, want: leaves("then", order)},
		{node: `if: {condition: "{{ none }}"}`, want: leaves("else", order)},
		{node: `if: {condition: nobody}`, fails: node.ErrExpression},
		{node: choose, item: `9`, want: leaves("high", `9`)},
		{node: choose, item: `3`, want: leaves("low", `3`)},
		{node: choose, item: `0`, want: leaves("default", `0`)},
		{node: `choose: {options: [{name: a, when: id}, {name: b, when: nobody}]}`, want: leaves("a", order)},
		{node: `choose: {options: [{name: a, when: nobody}]}`, fails: node.ErrExpression},
		{node: `fail: {message: no stock}`, fails: node.ErrFailed},
	})
}

func TestCodeCalls(t *testing.T) {
	for fields, want := range map[string]string{
		`{source: "function main(o) { return [o.id, '{{ x }}'] }"}`:         `[7,"{{ x }}"]`,
		`{source: "function main(n) { return n * 2 }", inputs: "{{ id }}"}`: `14`,
		`{source: "function main() { return null }"}`:                       ``,
		`{source: "function main() {}"}`:                                    ``,
	} {
		bound, c := arrive(t, "code: "+fields, order)
		if got, err := bound.Call(t.Context(), c); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", fields, got, err, want)
		}
	}
	bound, c := arrive(t, `code: {source: "function main() {\n throw new Error('boom') }"}`, order)
	if _, err := bound.Call(t.Context(), c); !errors.Is(err, node.ErrExpression) || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("got %v; want an ErrExpression at line 2", err)
	}
}
