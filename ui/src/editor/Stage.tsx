// The editor's canvas, with the tools that float over it.

import { type OnConnectEnd, Panel } from "@xyflow/react";
import { Copy, MousePointerClick, Pencil, Play, Trash2 } from "lucide-react";
import type { DragEvent } from "react";
import { Link } from "wouter";
import { Canvas } from "../canvas/Canvas";
import { type Graph, outputOf } from "../canvas/graph";
import { Button } from "../components/Button";
import { useStable } from "../components/hooks";
import { Empty, Notice } from "../components/states";
import type { FlowNode } from "../model/draft";
import { specOf } from "../model/specs";
import { draggedType } from "./Palette";
import type { Commands } from "./useCommands";
import type { Editor } from "./useEditor";

interface StageProps {
  editor: Editor;
  graph: Graph;
  commands: Commands;
  open: (node: FlowNode) => void;
}

function SelectionTools({ commands, open }: Pick<StageProps, "commands" | "open">) {
  const [only] = commands.chosen.length === 1 ? commands.chosen : [];
  return (
    <Panel position="bottom-center" className="floating" role="toolbar" aria-label="Selection">
      {only && (
        <Button look="quiet" icon={Pencil} onClick={() => open(only)}>
          Edit
        </Button>
      )}
      {only && only.index > 0 && (
        <Button icon={Play} label="Start runs at this node" onClick={() => commands.startAt(only)} />
      )}
      {commands.chosen.length > 0 && <Button icon={Copy} label="Duplicate" onClick={commands.duplicate} />}
      <Button icon={Trash2} label="Delete" onClick={commands.remove} />
    </Panel>
  );
}

export function Stage({ editor, graph, commands, open }: StageProps) {
  const { draft, nodes, specs } = editor;
  const editable = !editor.readOnly && !draft.broken;

  function drop(event: DragEvent) {
    const spec = specOf(specs, { type: event.dataTransfer.getData(draggedType) });
    event.preventDefault();
    if (spec) commands.add(spec, { x: event.clientX, y: event.clientY });
  }

  const openCard = useStable((_: unknown, { id }: { id: string }) => {
    const node = nodes.find((one) => one.id === id);
    if (node) open(node);
  });

  // A wire may be let go anywhere on a node, not only on its handle.
  const wireToBody: OnConnectEnd = (event, { isValid, fromHandle }) => {
    if (isValid || fromHandle?.type !== "source" || !fromHandle.id || !(event instanceof MouseEvent)) return;
    const target = document.elementFromPoint(event.clientX, event.clientY)?.closest<HTMLElement>(".react-flow__node")
      ?.dataset.id;
    if (target && target !== fromHandle.nodeId) commands.wire(fromHandle.nodeId, outputOf(fromHandle.id), target);
  };

  return (
    <section
      className={draft.broken ? "stage stale" : "stage"}
      aria-label="Canvas"
      onDragOver={(event) => editable && event.dataTransfer.types.includes(draggedType) && event.preventDefault()}
      onDrop={drop}
    >
      <Canvas
        graph={graph}
        selected={commands.selected}
        onSelect={commands.select}
        onMove={editable ? commands.move : undefined}
        onConnect={({ source, sourceHandle, target }) =>
          sourceHandle && commands.wire(source, outputOf(sourceHandle), target)
        }
        onConnectEnd={wireToBody}
        onNodeDoubleClick={openCard}
      >
        {editable && commands.anyChosen && <SelectionTools commands={commands} open={open} />}
        {draft.broken && (
          <Panel position="top-center">
            <Notice tone="waiting">The canvas is paused until the YAML can be read. {draft.broken}.</Notice>
          </Panel>
        )}
      </Canvas>
      {nodes.length === 0 && editable && (
        <Empty icon={MousePointerClick} title="Drag a node here to begin">
          <p>
            Double-click it to fill in its fields, and drag from its right edge to wire it. Or{" "}
            <Link href="/">start from an example</Link>.
          </p>
        </Empty>
      )}
    </section>
  );
}
