// Draws a graph, for the editor and for a run. It holds no state but a drag that is under way.

import {
  Background,
  BaseEdge,
  type EdgeChangeset,
  type EdgeProps,
  getBezierPath,
  getSmoothStepPath,
  type NodeChangeset,
  Panel,
  ReactFlow,
  type ReactFlowProps,
  useReactFlow,
} from "@xyflow/react";
import { Maximize, Minus, Plus } from "lucide-react";
import { type Dispatch, memo, type ReactNode, type SetStateAction, useCallback, useMemo, useState } from "react";
import { Button } from "../components/Button";
import type { Point } from "../model/draft";
import { gap } from "../model/layout";
import type { Cable, Card, Graph } from "./graph";
import { NodeCard } from "./NodeCard";
import "@xyflow/react/dist/base.css";
import "../styles/canvas.css";

function pathOf(ends: EdgeProps<Cable>): string {
  const { sourceX, sourceY, targetX, targetY } = ends;
  const lane = ends.data?.lane;
  if (targetX < sourceX - 16) return getSmoothStepPath({ ...ends, centerY: lane, borderRadius: 14 })[0];
  const turn = gap.x - 12;
  if (lane === undefined || targetX - sourceX < 2 * turn) return getBezierPath(ends)[0];
  const bend = (x: number, from: number, to: number) =>
    `C${x + turn / 2},${from} ${x + turn / 2},${to} ${x + turn},${to}`;
  return `M${sourceX},${sourceY} ${bend(sourceX, sourceY, lane)} H${targetX - turn} ${bend(targetX - turn, lane, targetY)}`;
}

const CableLine = (ends: EdgeProps<Cable>) => <BaseEdge path={pathOf(ends)} />;

const nodeTypes = { card: NodeCard };
const edgeTypes = { cable: CableLine };
const snapGrid: [number, number] = [8, 8];
const addsToSelection = ["Shift", "Meta", "Control"];
export const fit = { maxZoom: 1, padding: "32px" } as const;

const Zoom = memo(() => {
  const flow = useReactFlow();
  return (
    <Panel position="bottom-left" className="floating">
      <Button icon={Minus} label="Zoom out" onClick={() => flow.zoomOut()} />
      <Button icon={Plus} label="Zoom in" onClick={() => flow.zoomIn()} />
      <Button icon={Maximize} label="Show all nodes" onClick={() => flow.fitView(fit)} />
    </Panel>
  );
});

/** The ids of nodes and wires. */
export type Selection = ReadonlySet<string>;

interface CanvasProps extends Pick<ReactFlowProps<Card, Cable>, "onConnect" | "onConnectEnd" | "onNodeDoubleClick"> {
  graph: Graph;
  selected: Selection;
  onSelect: Dispatch<SetStateAction<Selection>>;
  /** Without it, nodes can be neither moved nor wired. */
  onMove?: (places: Map<string, Point>) => void;
  /** Leaves the wheel to the page around it. */
  inPage?: boolean;
  children?: ReactNode;
}

function useSelected<T extends { id: string }>(elements: T[], selected: Selection): T[] {
  return useMemo(
    () => elements.map((one) => (selected.has(one.id) ? { ...one, selected: true } : one)),
    [elements, selected],
  );
}

export function Canvas({ graph, selected, onSelect, onMove, inPage, children, ...events }: CanvasProps) {
  const [dragged, setDragged] = useState<Map<string, Point>>();
  // An empty canvas must not jump when its first node is dropped.
  const [fitAtFirst] = useState(graph.cards.length > 0);
  const resting = useSelected(graph.cards, selected);
  const cables = useSelected(graph.cables, selected);
  const cards = dragged
    ? resting.map((card) => {
        const position = dragged.get(card.id);
        return position ? { ...card, position, dragging: true } : card;
      })
    : resting;

  const select = useCallback(
    (changes: NodeChangeset<Card> | EdgeChangeset<Cable>) => {
      const picks = changes.toArray().filter((change) => change.type === "select");
      if (picks.length === 0) return;
      onSelect((before) => {
        const after = new Set(before);
        for (const pick of picks) after[pick.selected ? "add" : "delete"](pick.id);
        return after;
      });
    },
    [onSelect],
  );

  const change = useCallback(
    (changes: NodeChangeset<Card>) => {
      select(changes);
      const moves = changes.getByType("position");
      if (moves.length === 0) return;
      const places = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
      const underWay = moves.some((move) => move.dragging);
      setDragged(underWay ? places : undefined);
      if (!underWay) onMove?.(places);
    },
    [select, onMove],
  );

  return (
    <ReactFlow
      nodes={cards}
      edges={cables}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      onNodesChange={change}
      onEdgesChange={select}
      nodesDraggable={Boolean(onMove)}
      nodesConnectable={Boolean(onMove)}
      // From the keyboard, wires are reached through their node's form.
      edgesFocusable={false}
      deleteKeyCode={null}
      multiSelectionKeyCode={addsToSelection}
      connectionRadius={32}
      snapToGrid
      snapGrid={snapGrid}
      minZoom={0.05}
      maxZoom={1.5}
      fitView={fitAtFirst}
      fitViewOptions={fit}
      zoomOnDoubleClick={false}
      zoomOnScroll={false}
      panOnScroll={!inPage}
      preventScrolling={!inPage}
      {...events}
    >
      <Background gap={24} size={1.5} />
      <Zoom />
      {children}
    </ReactFlow>
  );
}
