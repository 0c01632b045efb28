// A test as the editor keeps it, and as the scenario that the server plays.

import type { TestRun, Wait } from "../../api/types";
import { asRecord, type FlowNode } from "../../model/draft";

export type Entry = Record<string, unknown>;
export type Reply = Record<string, unknown>;

/** Something that the viewer has done: an entry of the script, or a reply to one call. */
export type Move = { entry: Entry } | { node: string; reply: Reply };

/** One test, from its start. The server keeps nothing of it, and plays it again after each move. */
export interface Session {
  clock: string;
  seed: string;
  start: { node?: string; input: unknown };
  /** The state, and the elements in each queue, before the start. */
  state?: Record<string, unknown>;
  elements?: Record<string, unknown[]>;
  moves: Move[];
}

/** The replies that answer every call of a node, by node. They outlast a session. */
export type Pins = Record<string, Reply>;

/** A list's replies answer one call each unless they say otherwise. */
const always = 1_000_000;

/** Replies for nodes that the draft no longer has are left out. Those of other workflows have a slash in their names. */
export function scenarioOf(
  { clock, seed, start, state, elements = {}, moves }: Session,
  pins: Pins,
  nodes: FlowNode[],
) {
  const exists = (name: string) => name.includes("/") || nodes.some((node) => node.name === name);
  const given = Map.groupBy(
    moves.filter((move) => "reply" in move),
    ({ node }) => node,
  );
  const pinned = new Map(Object.entries(pins));
  const replies = [...new Set([...given.keys(), ...pinned.keys()])].filter(exists).map((name) => {
    const [list, pin] = [given.get(name)?.map(({ reply }) => reply), pinned.get(name)];
    return [name, list ? [...list, ...(pin ? [{ ...pin, times: always }] : [])] : pin] as const;
  });
  const puts = Object.entries(elements).map(([queue, elements]) => ({ put: { queue, elements } }));
  const script: Entry[] = [...puts, { start }, ...moves.flatMap((move) => ("entry" in move ? [move.entry] : []))];
  return { clock, seed, state, replies: Object.fromEntries(replies), script };
}

export type Scenario = ReturnType<typeof scenarioOf>;

/** The moves before an entry of the script, which begins with the queues' elements and the start. */
export function movesBefore({ moves, elements = {} }: Session, entry: number): Move[] {
  const opening = Object.keys(elements).length + 1;
  const at = moves.flatMap((move, i) => ("entry" in move ? i : []))[Math.max(0, entry - opening)];
  return moves.slice(0, at);
}

/** How a scenario names a node. */
export const nameIn = (tested: string, workflow: string, node: string) =>
  workflow === tested ? node : `${workflow}/${node}`;

/** The keys by which an entry picks a wait. Ids would not do, since they differ from one play to the next. */
export function pick(key: string, wait: Wait, { waits, number }: TestRun, tested: string) {
  const nth = waits.filter(({ node }) => node === wait.node).indexOf(wait) + 1;
  return { [key]: nameIn(tested, wait.workflow, wait.node), run: number, ...(nth > 1 && { nth }) };
}

/** The new names of nodes that have kept their place and type from one draft to the next, by their old names. */
export function renamesBetween(before: FlowNode[], after: FlowNode[]): Map<string, string> {
  const has = (nodes: FlowNode[], name: string) => nodes.some((node) => node.name === name);
  return new Map(
    before.flatMap(({ index, name, type }) => {
      const now = after[index];
      return now?.type === type && !has(after, name) && !has(before, now.name) ? [[name, now.name]] : [];
    }),
  );
}

const nodeKeys = ["wait", "link", "approval", "node"];

export function renameInMove(move: Move, names: Map<string, string>): Move {
  if ("reply" in move) return { ...move, node: names.get(move.node) ?? move.node };
  const entry = Object.entries(move.entry).map(([verb, given]) => {
    const [key, name] = Object.entries(asRecord(given)).find(([one]) => nodeKeys.includes(one)) ?? [];
    return [verb, key && names.has(String(name)) ? { ...asRecord(given), [key]: names.get(String(name)) } : given];
  });
  return { entry: Object.fromEntries(entry) };
}
