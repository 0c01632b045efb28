// The state and the queue elements that a test begins with.

import { readTypedJson } from "../../api/json";
import { asRecord } from "../../model/draft";
import type { Session } from "./script";

/** Both as they were typed. */
export interface Setting {
  state?: string;
  elements?: string;
}

export const examples = { state: '{"count": 41}', elements: '{"jobs": [1, 2]}' };

/** Throws if either cannot be read. */
export function readSetting(typed: Setting): Pick<Session, "state" | "elements"> {
  const [state, elements] = [readTypedJson(typed.state ?? ""), readTypedJson(typed.elements ?? "")];
  if (asRecord(state) !== state) throw new Error(`Write the state as values by key, like ${examples.state}.`);
  if (asRecord(elements) !== elements || !Object.values(asRecord(elements)).every(Array.isArray))
    throw new Error(`Write the elements as lists by queue, like ${examples.elements}.`);
  return { state, elements } as Pick<Session, "state" | "elements">;
}
