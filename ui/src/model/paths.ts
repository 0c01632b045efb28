// Reading, writing and removing one value of a document by its path.

import { type Document, isAlias, isCollection, isMap, isNode, isScalar, type Node, visit } from "yaml";
import { scalarText } from "./yaml";

export type Path = readonly (string | number)[];

/** The key under which a map holds `step`: in the file, 404 is a number, and in a path it is text. */
function keyIn(parent: unknown, step: string | number): unknown {
  return (isMap(parent) && parent.items.find((pair) => scalarText(pair.key) === step)?.key) || step;
}

const follow = (doc: Document, node: unknown) => (isAlias(node) ? node.resolve(doc) : node);

/** The node at a path, seen through aliases and merge keys. */
export function nodeAt(doc: Document, path: Path): Node | undefined {
  const child = (parent: unknown, step: string | number): unknown => {
    if (!isCollection(parent)) return undefined;
    const own = follow(doc, parent.get(keyIn(parent, step), true));
    if (own !== undefined || !isMap(parent)) return own;
    const merged = parent.items.find(({ key }) => isScalar(key) && typeof key.value === "symbol");
    return child(follow(doc, merged?.value), step);
  };
  const node = path.reduce<unknown>(child, doc.contents);
  return isNode(node) ? node : undefined;
}

/** A copy of a node that can stand anywhere: it has no anchors, and its aliases are written out. */
export function detach(doc: Document, node: Node): Node {
  const anchored = new Map<string, Node>();
  visit(doc, { Value: (_, value) => void (value.anchor && anchored.set(value.anchor, value)) });
  const copy = node.clone() as Node;
  visit(copy, {
    Alias: (_, alias) => anchored.get(alias.source)?.clone() as Node | undefined,
    Value(_, value) {
      value.anchor = undefined;
    },
  });
  return copy;
}

/** The collection that holds the path's last step. It is made if need be, and never shared by an alias. */
function ownParent(doc: Document, path: Path) {
  let parent: unknown = doc.contents;
  for (const [i, step] of path.slice(0, -1).entries()) {
    if (!isCollection(parent)) break;
    const key = keyIn(parent, step);
    let child: unknown = parent.get(key, true);
    if (!isCollection(child)) {
      const shared = nodeAt(doc, path.slice(0, i + 1));
      child = isCollection(shared) ? detach(doc, shared) : doc.createNode(typeof path[i + 1] === "number" ? [] : {});
      parent.set(key, child);
    }
    parent = child;
  }
  if (!isCollection(parent)) throw new Error(`Nothing can hold ${path.join(".")}`);
  return parent;
}

/** Sets a value where the old one stood, with the old one's comments and anchor. */
export function setAt(doc: Document, path: Path, value: unknown) {
  const parent = ownParent(doc, path);
  const key = keyIn(parent, path.at(-1) ?? "");
  const old: unknown = parent.get(key, true);
  const node = isNode(value) ? value : doc.createNode(value);
  if (isNode(old)) {
    node.comment ??= old.comment;
    node.commentBefore ??= old.commentBefore;
    node.spaceBefore = old.spaceBefore;
    if (!isAlias(old) && !isAlias(node)) node.anchor = old.anchor;
  }
  parent.set(typeof key === "string" ? doc.createNode(key) : key, node);
}

/** Removes a value, and then each collection that this leaves empty, but for the first `keep` steps. */
export function removeAt(doc: Document, path: Path, keep = path.length - 1) {
  if (nodeAt(doc, path) === undefined) return;
  const parent = ownParent(doc, path);
  parent.delete(keyIn(parent, path.at(-1) ?? ""));
  if (parent.items.length === 0 && path.length - 1 > keep) removeAt(doc, path.slice(0, -1), keep);
}

/** Renames a map's key in its place. */
export function renameKey(doc: Document, path: Path, to: string) {
  const parent = ownParent(doc, path);
  const key = keyIn(parent, path.at(-1) ?? "");
  if (isScalar(key)) key.value = to;
}
