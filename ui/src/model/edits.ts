// What the canvas does to a workflow, as edits of its document.

import { type Document, isMap, isScalar, isSeq, type Node, visit, YAMLSeq } from "yaml";
import { type Draft, type Edit, type FlowNode, type Point, readNodes } from "./draft";
import { detach, nodeAt, type Path, removeAt, setAt } from "./paths";
import { parseYaml, printYaml, scalarText } from "./yaml";

export const all =
  (...edits: Edit[]): Edit =>
  (doc) => {
    for (const edit of edits) edit(doc);
  };

function listAt(doc: Document, path: Path): unknown[] {
  const list = nodeAt(doc, path);
  return isSeq(list) ? list.items : [];
}

/** `wanted`, or else the first of "wanted 2", "wanted 3" and so on that is free. */
export function freeName(wanted: string, taken: Iterable<string>): string {
  const names = new Set(taken);
  const stem = wanted.replace(/ \d+$/, "");
  let name = wanted;
  for (let n = 2; names.has(name); n++) name = `${stem} ${n}`;
  return name;
}

export const addNode =
  (name: string, type: string, at: Point): Edit =>
  (doc) => {
    const index = listAt(doc, ["nodes"]).length;
    setAt(doc, ["nodes", index], { name, type });
    moveNode(index, at)(doc);
  };

const pair = (doc: Document, { x, y }: Point) => doc.createNode([Math.round(x), Math.round(y)], { flow: true });

export const moveNode =
  (index: number, to: Point): Edit =>
  (doc) =>
    setAt(doc, ["nodes", index, "position"], pair(doc, to));

/** Runs that are started by hand begin at the first node. */
export const makeFirst =
  (index: number): Edit =>
  (doc) => {
    const items = listAt(doc, ["nodes"]);
    items.unshift(...items.splice(index, 1));
  };

/** Where the targets of an output are written, with `next` turned into a map if that takes one. */
function targetsPath(doc: Document, index: number, output: string): Path {
  const path = ["nodes", index, "next"];
  const next = nodeAt(doc, path);
  if (isMap(next)) return [...path, output];
  if (output === "done") return path;
  const done = isSeq(next) || scalarText(next) ? (next as Node).clone() : undefined;
  if (done) Object.assign(done, { comment: undefined, anchor: undefined });
  setAt(doc, path, doc.createNode(done ? { done } : {}, { flow: true }));
  return [...path, output];
}

function changeTargets(index: number, output: string, change: (targets: string[]) => string[]): Edit {
  return (doc) => {
    const path = targetsPath(doc, index, output);
    const old = nodeAt(doc, path);
    const kept = new Map((isSeq(old) ? old.items : []).map((item) => [scalarText(item), item]));
    const targets = change(isSeq(old) ? [...kept.keys()] : [scalarText(old)].filter(Boolean));
    if (targets.length === 0) removeAt(doc, path, 2);
    else if (targets.length === 1 && !isSeq(old)) setAt(doc, path, targets[0]);
    else {
      const items = targets.map((name) => kept.get(name) ?? name);
      setAt(doc, path, doc.createNode(items, { flow: !isSeq(old) || old.flow }));
    }
  };
}

export const connect = (index: number, output: string, to: string) =>
  changeTargets(index, output, (targets) => (targets.includes(to) ? targets : [...targets, to]));

export const disconnect = (index: number, output: string, to: string) =>
  changeTargets(index, output, (targets) => targets.filter((name) => name !== to));

/** Takes out every wire of `nodes` that leads to a name for which `gone` holds. */
function unwire(nodes: FlowNode[], gone: (name: string) => boolean): Edit {
  return all(
    ...nodes.flatMap(({ index, wires }) =>
      wires.filter(({ to }) => gone(to)).map(({ output, to }) => disconnect(index, output, to)),
    ),
  );
}

export function removeNodes(draft: Draft, removed: FlowNode[]): Edit {
  const staying = draft.nodes.filter((node) => !removed.includes(node));
  const names = new Set(removed.map((node) => node.name));
  for (const node of staying) names.delete(node.name);
  const lastFirst = removed.toSorted((a, b) => b.index - a.index);
  return all(
    unwire(staying, (name) => names.has(name)),
    ...lastFirst.map((node) => (doc: Document) => removeAt(doc, ["nodes", node.index])),
  );
}

/** How an expression refers to a node. */
export const reference = (name: string) => `$('${name.replace(/['\\]/g, "\\$&")}')`;

const references = /\$\(\s*(['"`])((?:\\.|(?!\1)[^\\])*)\1\s*\)/g;

/** The fields of a node that hold the name of another. */
export type NameFields = (node: FlowNode) => string[];

/** Makes the wires, expressions and name fields of `nodes` follow new names. */
function followNames(nodes: FlowNode[], names: Map<string, string>, nameFields: NameFields): Edit {
  const eachScalar = (root: Node | undefined, change: (text: string) => string | undefined) =>
    visit(root ?? null, {
      Scalar(key, scalar) {
        const text = key === "key" ? undefined : change(scalarText(scalar));
        if (text !== undefined && text !== scalarText(scalar)) scalar.value = text;
      },
    });
  const inExpression = (text: string) =>
    text.replace(references, (whole, _, quoted: string) => {
      const name = names.get(quoted.replace(/\\(.)/g, "$1"));
      return name === undefined ? whole : reference(name);
    });
  return (doc) => {
    for (const node of nodes) {
      const at = (...path: string[]) => nodeAt(doc, ["nodes", node.index, ...path]);
      eachScalar(at("next"), (text) => names.get(text));
      eachScalar(at("with"), inExpression);
      for (const field of nameFields(node)) eachScalar(at("with", field), (text) => names.get(text));
    }
  };
}

export function renameNode(draft: Draft, node: FlowNode, to: string, nameFields: NameFields): Edit {
  const shared = draft.nodes.some((other) => other !== node && other.name === node.name);
  return all(
    (doc) => setAt(doc, ["nodes", node.index, "name"], to),
    followNames(shared ? [] : draft.nodes, new Map([[node.name, to]]), nameFields),
  );
}

/** The nodes as a YAML list, for the clipboard, with the places that `placeOf` gives. */
export function copyNodes(draft: Draft, nodes: FlowNode[], placeOf?: (node: FlowNode) => Point): string {
  const list = new YAMLSeq();
  for (const { index } of nodes) {
    const node = nodeAt(draft.doc, ["nodes", index]);
    if (node) list.add(detach(draft.doc, node));
  }
  const doc = parseYaml("");
  doc.contents = list;
  if (placeOf) for (const [i, node] of nodes.entries()) setAt(doc, [i, "position"], pair(doc, placeOf(node)));
  return printYaml(doc);
}

/**
 * Adds the nodes in `text`, which is a list of them or a whole workflow, under free names and with
 * the wires among them. `place` gives their positions. Without nodes in the text, there is no result.
 */
export function pasteNodes(draft: Draft, text: string, place: (nodes: FlowNode[]) => Point[], nameFields: NameFields) {
  const from = parseYaml(text);
  const list = isMap(from.contents) ? from.get("nodes") : from.contents;
  if (from.errors.length > 0 || !isSeq(list)) return undefined;
  const complete = (item: unknown) => isMap(item) && isScalar(item.get("name", true)) && item.has("type");
  if (list.items.length === 0 || !list.items.every(complete)) return undefined;

  const copied = readNodes(list.toJS(from));
  const points = place(copied);
  const nodes = copied.map((node) => ({ ...node, index: node.index + draft.nodes.length }));
  const taken = draft.nodes.map((node) => node.name);
  const names = new Map<string, string>();
  for (const node of nodes) names.set(node.name, freeName(node.name, [...taken, ...names.values()]));

  const append: Edit = (doc) => {
    for (const [i, node] of nodes.entries()) {
      setAt(doc, ["nodes", node.index], detach(from, list.items[i] as Node));
      setAt(doc, ["nodes", node.index, "name"], names.get(node.name));
      moveNode(node.index, points[i] ?? { x: 0, y: 0 })(doc);
    }
  };
  const outside = unwire(nodes, (name) => !names.has(name));
  return { names: [...names.values()], edit: all(append, outside, followNames(nodes, names, nameFields)) };
}
