import type { FlowNode } from "../../model/draft";

/** An item of the shape that a trigger puts out, for the viewer to fill in. */
export function outline({ type, fields }: FlowNode, now: number): unknown {
  const error = { code: "ErrFailed", message: "It went wrong", node: "Example" };
  const ended = { run: "", workflow: "example", revision: 1, status: "failed", error, output: null };
  return {
    webhook: { body: {}, headers: {}, query: {}, params: {}, method: fields.method ?? "POST" },
    schedule: { scheduledAt: new Date(now).toISOString().replace(/\.\d+/, "") },
    "queue.consume": { element: {}, attempt: 1 },
    // A message's topic has no wildcards.
    mqtt: { topic: String(fields.topic ?? "").replace(/[+#]/g, "example"), payload: {} },
    "run.ended": { ...ended, input: {}, cache: {}, labels: {}, url: "" },
  }[type];
}
