package scenario

import "testing"

func TestAScenarioBeginsWithItsQueues(t *testing.T) {
	const adder = "{name: adder, nodes: [{name: Add, type: queue.enqueue, with: {queueId: jobs}}]}"
	for scenario, code := range map[string]int{
		"script: [expect: {status: succeeded}]":                                                      0,
		"queues: {jobs: {capacity: 1}}, script: [put: {queue: jobs, elements: [2], refused: true}]":  0,
		"queues: {other: {capacity: 1}}, script: [put: {queue: jobs, elements: [2], refused: true}]": 1,
		"queues: {jobs: {capacity: -1}}, script: [expect: {status: succeeded}]":                      2,
		"queues: {jobs: [1, 2]}, script: [expect: {status: succeeded}]":                              2,
	} {
		file := "{queues: {jobs: }, scenarios: [{name: a, " + scenario + "}]}"
		playAll(t, project(t, map[string]string{"adder.yaml": adder, "adder.test.yaml": file}), code)
	}
}
