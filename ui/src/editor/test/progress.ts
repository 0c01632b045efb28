// A test's run in the form in which the timeline and the canvas show any run.

import type { TestCall, TestRun } from "../../api/types";
import { type Trace, traceOf } from "../../run/trace";
import type { Progress } from "../../run/useRun";

export const progressOf = ({ run, steps, waits }: TestRun): Progress => ({
  run,
  steps,
  waits,
  moreWaits: false,
  behind: false,
});

/** A node whose call needs a reply is shown as waiting. */
export function traceOfTest(of: TestRun, calls: TestCall[]): Trace {
  const trace = traceOf(progressOf(of));
  for (const { node, run, pending } of calls) {
    if (pending && run === of.run.id) trace.set(node, { left: {}, ...trace.get(node), state: "waiting" });
  }
  return trace;
}
