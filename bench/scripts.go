package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

const (
	orderTotal = "lines.filter(line => line.count > 0).reduce((sum, line) => sum + line.count * line.cents, 0)"
	dueDate    = "DateTime.now().plus({days: 14}).toISODate()"
)

// script is a node that totals an order.
type script struct{ name, node string }

// scripts begin with a plain path, which needs no JavaScript.
var scripts = []script{
	{"a plain path", `set, with: {replace: true, values: {total: "{{ lines[1].cents }}"}}`},
	{"an expression", `set, with: {replace: true, values: {total: "{{ ` + orderTotal + ` }}"}}`},
	{"expressions with Luxon", `set, with: {replace: true, values: {total: "{{ ` + orderTotal + ` }}", due: "{{ ` + dueDate + ` }}"}}`},
	{"code", `code, with: {source: "function main({lines}) { return {total: ` + orderTotal + `} }"}`},
	{"code with Luxon", `code, with: {source: "function main({lines}) { return {total: ` + orderTotal + `, due: ` + dueDate + `} }"}`},
}

func (s *session) scripts() error {
	var plain float64
	for _, way := range scripts {
		err := s.withServer(func(one *server) error {
			rate, err := one.totalOrders(way, s.runs)
			if err != nil {
				return err
			}
			plain = cmp.Or(plain, rate)
			report("Runs a second with "+way.name, "%.0f (%.2f)", rate, rate/plain)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// totalOrders runs a script on n orders of 20 lines, and returns how many finish a second.
func (s *server) totalOrders(way script, n int) (float64, error) {
	var lines []map[string]any
	for i := range 20 {
		lines = append(lines, map[string]any{"sku": fmt.Sprint("sku-", i), "count": i % 4, "cents": 199 + i})
	}
	start, err := json.Marshal(map[string]any{"input": map[string]any{"lines": lines}})
	if err != nil {
		return 0, err
	}
	if _, err := s.request("PUT", "/api/v1/workflows/total", source("total", "{name: Total, type: "+way.node+"}")); err != nil {
		return 0, err
	}
	began := time.Now()
	_, err = flood(way.name, n, func(int) error {
		_, err := s.request("POST", "/api/v1/workflows/total/runs", string(start))
		return err
	})
	if err == nil {
		err = s.awaitAll(n)
	}
	return perSecond(n, began), err
}
