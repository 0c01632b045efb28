// What a run has done at each node, for the canvas to show.

import type { Progress } from "./useRun";

export interface NodeTrace {
  state: "succeeded" | "waiting" | "failed";
  /** How many items left by each output. */
  left: Record<string, number>;
  /** The nearest deadline of its open waits. */
  dueAt?: string;
}

/** By node name. A node that the run has not reached has no entry. */
export type Trace = Map<string, NodeTrace>;

export function traceOf({ run, steps, waits }: Progress): Trace {
  const trace: Trace = new Map();
  const at = (name: string) => {
    const node: NodeTrace = trace.get(name) ?? { state: "succeeded", left: Object.create(null) };
    trace.set(name, node);
    return node;
  };
  for (const { node, output, count } of steps) {
    const { left } = at(node);
    left[output] = (left[output] ?? 0) + count;
  }
  for (const wait of waits) {
    const node = at(wait.node);
    node.state = "waiting";
    if (wait.dueAt && (!node.dueAt || Date.parse(wait.dueAt) < Date.parse(node.dueAt))) node.dueAt = wait.dueAt;
  }
  if (run.status === "failed" && run.error?.node) at(run.error.node).state = "failed";
  return trace;
}
