// The editor's parts, put together.

import { useReactFlow } from "@xyflow/react";
import { useEffect, useMemo, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Fault } from "../api/types";
import { fit } from "../canvas/Canvas";
import { useGraph } from "../canvas/graph";
import { useSettled, useStable } from "../components/hooks";
import type { FlowNode } from "../model/draft";
import { withOpenScopes } from "../run/trace";
import { ClockContext } from "../time/clock";
import { useSample } from "./data/useNodeData";
import { NodeDialog } from "./NodeDialog";
import { Palette } from "./Palette";
import { Problems } from "./Problems";
import { PublishNotices } from "./publish/PublishNotices";
import { type Opened, usePublishing } from "./publish/usePublishing";
import { Revisions } from "./Revisions";
import { Shortcuts } from "./Shortcuts";
import { Stage } from "./Stage";
import { type Panel, type Sheet, Toolbar } from "./Toolbar";
import { traceOfTest } from "./test/progress";
import { TestPanel } from "./test/TestPanel";
import { useTest } from "./test/useTest";
import { useCommands } from "./useCommands";
import { useEditor } from "./useEditor";
import { useKeys } from "./useKeys";
import { WorkflowDialog } from "./WorkflowDialog";
import { YamlPanel } from "./YamlPanel";

/** Gives the draft of a new workflow an address, so that it outlasts a reload. */
function useDraftAddress(id: string | undefined) {
  useEffect(() => {
    if (id) navigate(`/new?draft=${id}`, { replace: true });
  }, [id]);
}

export function Workbench({ opened, onNewName }: { opened: Opened; onNewName: (name: string) => void }) {
  const flow = useReactFlow();
  const editor = useEditor(opened.draft?.source ?? opened.source);
  const { draft, nodes, specs, outputsOf, problems, readOnly } = editor;
  const publishing = usePublishing(draft, opened, onNewName);
  const { saved, keeping, draftId } = publishing;
  useDraftAddress(!saved && keeping.exists ? draftId : undefined);
  const [panel, setPanel] = useState<Panel>();
  /** The dialog that is open. A number is the index of the node whose form it is. */
  const [sheet, setSheet] = useState<Sheet | number>();
  const close = () => setSheet(undefined);

  const test = useTest(editor, draftId, sheet !== undefined);
  const [runIndex, showRun] = useState(0);
  const sampling = useSample(test, runIndex);
  const shown = test.played?.runs[runIndex] ?? test.played?.runs[0];
  const traced = panel === "test" ? sampling.tested : undefined;
  // Behind a dialog, the canvas waits for a pause in typing.
  const settled = useSettled(nodes, sheet === undefined ? 0 : 400);
  const drawn = sheet === undefined ? nodes : settled;
  const trace = useMemo(
    () => traced && withOpenScopes(traceOfTest(traced, test.played?.calls ?? []), drawn, traced.run),
    [traced, test.played, drawn],
  );
  const graph = useGraph({ nodes: drawn, specs, outputsOf, problems, trace });
  const commands = useCommands(editor, graph);
  const add = useStable(commands.add);
  const [only] = commands.chosen.length === 1 ? commands.chosen : [];
  const edited = typeof sheet === "number" ? nodes[sheet] : undefined;
  if (typeof sheet === "number" && !edited) close();

  const open = (node: FlowNode) => draft.broken || setSheet(node.index);
  useKeys(editor, commands, open, keeping.flush);

  function showPanel(next?: Panel) {
    setPanel(next);
    // A selected node would narrow the test's steps to its own.
    if (next === "test") commands.select(new Set());
    // The canvas changes its width with the next frame. A large graph is left where its author was working.
    if (nodes.length > 0 && nodes.length <= 30 && Boolean(next) !== Boolean(panel)) {
      requestAnimationFrame(() => requestAnimationFrame(() => flow.fitView({ ...fit, duration: 150 })));
    }
  }

  function goTo(problem: Fault) {
    const node = draft.nodes.find(({ name }) => name === problem.node);
    if (!node) return showPanel("yaml");
    commands.show(node);
    open(node);
  }

  return (
    <div className="editor">
      <title>{`${draft.name || "Workflow"} · Bide`}</title>
      <Toolbar
        editor={editor}
        publishing={publishing}
        panel={panel}
        setPanel={showPanel}
        show={setSheet}
        tidy={commands.tidy}
      />
      <PublishNotices editor={editor} publishing={publishing} />
      <ClockContext value={test.played?.now}>
        <div className="workbench">
          {!readOnly && <Palette specs={specs} onAdd={add} />}
          <div className="middle">
            <Stage editor={editor} graph={graph} commands={commands} open={open} />
            {(nodes.length > 0 || draft.broken) && <Problems editor={editor} onPick={goTo} />}
          </div>
          {panel === "yaml" && <YamlPanel editor={editor} follow={only?.index} onClose={() => showPanel()} />}
          {panel === "test" && (
            <TestPanel
              test={test}
              workflow={saved?.name}
              shown={shown}
              onShow={showRun}
              only={shown === traced ? only?.name : undefined}
              onShowAll={() => commands.select(new Set())}
              hasProblems={problems.length > 0}
              onClose={() => showPanel()}
            />
          )}
        </div>
      </ClockContext>
      {edited && (
        <NodeDialog editor={editor} node={edited} sampling={sampling} workflow={saved?.name} onClose={close} />
      )}
      {sheet === "settings" && <WorkflowDialog editor={editor} saved={saved} onClose={close} />}
      {sheet === "revisions" && saved && <Revisions editor={editor} saved={saved} onClose={close} />}
      {sheet === "keys" && <Shortcuts onClose={close} />}
    </div>
  );
}
