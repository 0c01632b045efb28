// The sizes of nodes on the canvas, and places for those that the file gives none.

import { Graph, layout } from "@dagrejs/dagre";
import { type FlowNode, nodeId, type Point } from "./draft";

export const nodeWidth = 208;
export const headHeight = 56;
export const outputHeight = 22;
export const gap = { x: 64, y: 32 };

/** A lone `done` needs no label, and so no row. */
export const listsOutputs = (outputs: string[]) => outputs.some((name) => name !== "done");

export const nodeHeight = (outputs: string[]) =>
  headHeight + (listsOutputs(outputs) ? outputs.length * outputHeight + 8 : 0);

/** How far below a node's top edge an output sits. */
export const outputTop = (outputs: string[], index: number) =>
  listsOutputs(outputs) ? headHeight + 4 + (index + 0.5) * outputHeight : headHeight / 2;

export type OutputsOf = (node: FlowNode) => string[];

/** Lays all the nodes out from left to right. The points are in the order of the nodes. */
export function arrange(nodes: FlowNode[], outputsOf: OutputsOf): Point[] {
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: gap.x, nodesep: gap.y });
  for (const node of nodes) graph.setNode(node.id, { width: nodeWidth, height: nodeHeight(outputsOf(node)) });
  for (const node of nodes) {
    const order = outputsOf(node);
    for (const { to } of node.wires.toSorted((a, b) => order.indexOf(a.output) - order.indexOf(b.output))) {
      if (graph.hasNode(nodeId(to))) graph.setEdge(node.id, nodeId(to), {});
    }
  }
  layout(graph, { disableOptimalOrderHeuristic: true });
  return nodes.map(({ id }) => {
    const { x, y, height } = graph.node(id);
    return { x: Math.round(x - nodeWidth / 2), y: Math.round(y - height / 2) };
  });
}

export interface Box extends Point {
  height: number;
}

/** The first place at or below `wanted` where a node covers no other. */
export function freeSpot(wanted: Box, boxes: Box[]): Point {
  let y = wanted.y;
  for (const box of boxes.toSorted((a, b) => a.y - b.y)) {
    const overlaps = Math.abs(box.x - wanted.x) < nodeWidth && box.y < y + wanted.height && y < box.y + box.height;
    if (overlaps) y = box.y + box.height + gap.y;
  }
  return { x: wanted.x, y };
}

/** Each node's own position, or else a free one beside the node that leads to it. */
export function place(nodes: FlowNode[], outputsOf: OutputsOf): Point[] {
  if (!nodes.some((node) => node.position)) return arrange(nodes, outputsOf);
  const boxes = new Map<FlowNode, Box>();
  for (const node of nodes) {
    if (node.position) boxes.set(node, { ...node.position, height: nodeHeight(outputsOf(node)) });
  }
  return nodes.map((node) => {
    if (node.position) return node.position;
    const from = [...boxes].find(([other]) => other.wires.some(({ to }) => to === node.name))?.[1];
    const height = nodeHeight(outputsOf(node));
    const spot = freeSpot({ x: from ? from.x + nodeWidth + gap.x : 0, y: from?.y ?? 0, height }, [...boxes.values()]);
    boxes.set(node, { ...spot, height });
    return spot;
  });
}

const clearance = 14;

/**
 * The height at which a wire can pass the nodes between its ends, or nothing if none is in its way.
 * A wire that ran behind a node would seem to come out of it.
 */
export function laneFor(from: Point, to: Point, boxes: Box[]): number | undefined {
  const [left, right] = [Math.min(from.x, to.x), Math.max(from.x, to.x)];
  const between = boxes.filter(({ x }) => x < right && x + nodeWidth > left);
  const blocked = (top: number, bottom: number) =>
    between.some(({ y, height }) => y - clearance < bottom && y + height + clearance > top);
  if (!blocked(Math.min(from.y, to.y), Math.max(from.y, to.y))) return undefined;
  const detour = (y: number) => Math.abs(y - from.y) + Math.abs(y - to.y);
  return [from.y, to.y, ...between.flatMap(({ y, height }) => [y + height + clearance, y - clearance])]
    .toSorted((a, b) => detour(a) - detour(b))
    .find((y) => !blocked(y, y));
}
