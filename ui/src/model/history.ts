// Undo and redo, over the workflow's text.

import { type Draft, readDraft } from "./draft";

export interface History {
  past: string[];
  draft: Draft;
  future: string[];
  /** What the latest change was about. Changes in a row about the same thing are undone together. */
  topic?: string;
}

const depth = 200;

export const begin = (source: string): History => ({ past: [], draft: readDraft(source), future: [] });

export function record(history: History, draft: Draft, topic?: string): History {
  if (draft.source === history.draft.source) return history;
  const continues = topic !== undefined && topic === history.topic;
  const past = continues ? history.past : [...history.past.slice(1 - depth), history.draft.source];
  return { past, draft, future: [], topic };
}

export function undo(history: History): History {
  const source = history.past.at(-1);
  if (source === undefined) return history;
  return {
    past: history.past.slice(0, -1),
    draft: readDraft(source),
    future: [history.draft.source, ...history.future],
  };
}

export function redo(history: History): History {
  const [source, ...future] = history.future;
  if (source === undefined) return history;
  return { past: [...history.past, history.draft.source], draft: readDraft(source), future };
}
