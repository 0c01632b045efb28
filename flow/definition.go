package flow

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/bide/bide/node"
)

// definition is the one spelling of a valid workflow: keys in a fixed order,
// wires in their long form and nothing that is empty. Users' own data keeps its order.
func (p *parser) definition() *Value {
	w, out := p.workflow, newObject(start)
	out.set("name", newString(w.Name))
	if w.Description != "" {
		out.set("description", newString(w.Description))
	}
	if w.Zone.String() != time.UTC.String() {
		out.set("timezone", newString(w.Zone.String()))
	}
	out.set("variables", unlessEmpty(p.root.Get("variables")))
	out.set("cache", unlessEmpty(p.root.Get("cache")))
	nodes := &Value{Kind: Array}
	for _, d := range p.drafts {
		nodes.Elements = append(nodes.Elements, d.definition())
	}
	out.set("nodes", nodes)
	return out
}

func (d *draft) definition() *Value {
	out := newObject(start)
	out.set("name", newString(d.Name))
	out.set("type", newString(d.Type.Type))
	out.set("version", &Value{Kind: Number, scalar: node.Item(strconv.Itoa(d.Type.Version))})
	out.set("with", unlessEmpty(inFieldOrder(d.source.Get("with"), node.Field{Kind: node.KindGroup, Fields: d.Type.Fields})))
	for _, m := range d.settings.Members {
		out.set(m.Key, m.Value)
	}
	next := newObject(start)
	for _, output := range slices.Sorted(maps.Keys(d.Next)) {
		targets := &Value{Kind: Array}
		for _, to := range d.Next[output] {
			targets.Elements = append(targets.Elements, newString(to.Name))
		}
		next.set(output, targets)
	}
	out.set("next", unlessEmpty(next))
	return out
}

func unlessEmpty(object *Value) *Value {
	if object == nil || len(object.Members) == 0 {
		return nil
	}
	return object
}

// inFieldOrder puts the members of every group in v in the order of its spec, and unknown ones last.
func inFieldOrder(v *Value, field node.Field) *Value {
	switch {
	case v == nil:
		return nil
	case v.Kind == Array && field.Kind == node.KindList:
		out := &Value{Kind: Array}
		for _, element := range v.Elements {
			out.Elements = append(out.Elements, inFieldOrder(element, *field.Of))
		}
		return out
	case v.Kind != Object || field.Kind != node.KindGroup && field.Kind != node.KindMap:
		return v
	}
	out := newObject(v.Position)
	for _, member := range field.Fields {
		if value := v.Get(member.Name); value != nil {
			out.add(Member{Key: member.Name, Value: inFieldOrder(value, member)})
		}
	}
	for _, m := range v.Members {
		if field.Of != nil {
			m.Value = inFieldOrder(m.Value, *field.Of)
		}
		if out.Get(m.Key) == nil {
			out.add(m)
		}
	}
	return out
}
