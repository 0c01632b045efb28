// A draft is a workflow's text with what the editor reads from it. The text is the only state:
// the canvas and the forms are views of it, and each edit makes a new text.

import { type Alias, type Document, isMap, isSeq, type Node, visit } from "yaml";
import { parseYaml, printYaml, restoreSpacing } from "./yaml";

export interface Point {
  x: number;
  y: number;
}

export interface Wire {
  output: string;
  to: string;
}

export interface FlowNode {
  /** Its place in the file's list. */
  index: number;
  /** Unique even among nodes of one name, and safe inside a selector. */
  id: string;
  name: string;
  type: string;
  version?: number;
  position?: Point;
  wires: Wire[];
  fields: Record<string, unknown>;
  /** All that the file says of the node, settings included. */
  entry: Record<string, unknown>;
}

export interface Draft {
  source: string;
  doc: Document;
  /** Why the text cannot be edited as a graph, if so. */
  broken?: string;
  name: string;
  nodes: FlowNode[];
  /** The document as it prints, if the edit that made it has worked that out. */
  printed?: string;
}

/** The name that a new workflow begins with. */
export const untitled = "untitled";

export type Edit = (doc: Document) => void;

export function asRecord(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Record<string, unknown>) : {};
}

export const nodeId = (name: string) => `n${encodeURIComponent(name.toWellFormed())}`;

function readWires(next: unknown): Wire[] {
  const byOutput = asRecord(next) === next ? asRecord(next) : { done: next };
  return Object.entries(byOutput).flatMap(([output, targets]) =>
    [targets ?? []].flat().map((to) => ({ output, to: String(to) })),
  );
}

export const wiredOutputs = (node: FlowNode) => [...new Set(node.wires.map((wire) => wire.output))];

function readPosition(value: unknown): Point | undefined {
  const pair = Array.isArray(value) ? value : [asRecord(value).x, asRecord(value).y];
  const point = { x: Number(pair[0]), y: Number(pair[1]) };
  return Number.isFinite(point.x + point.y) ? point : undefined;
}

export function readNodes(list: unknown): FlowNode[] {
  const seen = new Set<string>();
  return (Array.isArray(list) ? list : []).map((value, index) => {
    const entry = asRecord(value);
    const name = String(entry.name ?? "");
    const id = seen.has(name) ? `${nodeId(name)}#${index}` : nodeId(name);
    seen.add(name);
    return {
      index,
      id,
      name,
      type: String(entry.type ?? ""),
      version: entry.version == null ? undefined : Number(entry.version),
      position: readPosition(entry.position),
      wires: readWires(entry.next),
      fields: asRecord(entry.with),
      entry,
    };
  });
}

export const cleanText = (text: string) => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");

export function readDraft(text: string): Draft {
  const source = cleanText(text);
  const doc = parseYaml(source);
  const broken = (why: string): Draft => ({ source, doc, broken: why, name: "", nodes: [] });
  const [error] = doc.errors;
  if (error) return broken(error.message.replace(/:\n[\s\S]*/, ""));
  if (doc.contents && !isMap(doc.contents)) return broken("A workflow is a map with a name and nodes");
  try {
    const file = asRecord(doc.toJS({ maxAliasCount: 10_000 }));
    if (file.nodes != null && !Array.isArray(file.nodes)) return broken("nodes has to be a list");
    return { source, doc, name: String(file.name ?? ""), nodes: readNodes(file.nodes) };
  } catch (failure) {
    return broken((failure as Error).message);
  }
}

/** Runs an edit. Where it takes an anchor away, the first alias that needs it inherits the value. */
function keepAliases(doc: Document, edit: Edit) {
  const targets = new Map<Alias, Node | undefined>();
  visit(doc, { Alias: (_, alias) => void targets.set(alias, alias.resolve(doc)) });
  edit(doc);
  if (targets.size === 0) return;
  const anchors = new Set<string>();
  visit(doc, {
    Alias: (_, alias) => (anchors.has(alias.source) ? undefined : targets.get(alias)),
    Value: (_, node) => void (node.anchor && anchors.add(node.anchor)),
  });
}

export function applyEdit(draft: Draft, edit: Edit): Draft {
  if (draft.broken) return draft;
  const doc = draft.doc.clone();
  doc.contents ??= doc.createNode({});
  const before = draft.printed ?? printYaml(doc, draft.source);
  keepAliases(doc, edit);
  const list = doc.get("nodes");
  // The `nodes: []` of a new workflow becomes an ordinary list with its first node.
  if (isSeq(list) && draft.nodes.length === 0) list.flow = false;
  const after = printYaml(doc, draft.source);
  if (after === before) return draft;
  const spaced = readDraft(restoreSpacing(draft.source, before, after));
  const meansTheSame = spaced.source === after || (!spaced.broken && printYaml(spaced.doc, draft.source) === after);
  return { ...(meansTheSame ? spaced : readDraft(after)), printed: after };
}
