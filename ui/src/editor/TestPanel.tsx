// Runs the workflow with typed input. A test is an ordinary run of the saved revision.

import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { api, ok } from "../api/client";
import { readTypedJson } from "../api/json";
import { Button } from "../components/Button";
import { JsonInput } from "../components/inputs";
import { Notice } from "../components/states";
import { ErrorNotice, Json, RunLink, StatusBadge } from "../components/values";
import { OpenWaits } from "../run/OpenWaits";
import { RunActions } from "../run/RunActions";
import { Timeline } from "../run/Timeline";
import { useRun } from "../run/useRun";
import { SidePanel } from "./SidePanel";
import type { Saving } from "./useSaving";

export function useTest(saving: Saving) {
  const [text, setText] = useState("");
  const start = useMutation({
    async mutationFn() {
      const input = readTypedJson(text);
      const workflow = saving.upToDate ? saving.saved : await saving.save();
      if (!workflow) return null;
      const params = { path: { name: workflow.name } };
      return (await ok(api.POST("/workflows/{name}/runs", { params, body: { input } }))).id;
    },
  });
  return { text, setText, start, savesFirst: !saving.upToDate, progress: useRun(start.data ?? undefined).data };
}

interface TestPanelProps {
  test: ReturnType<typeof useTest>;
  /** The node to whose steps the list is narrowed. */
  only?: string;
  onClose: () => void;
}

export function TestPanel({ test: { text, setText, start, savesFirst, progress }, only, onClose }: TestPanelProps) {
  const run = progress?.run;
  return (
    <SidePanel title="Test run" onClose={onClose}>
      <div className="scrolls test">
        <JsonInput label="Input (JSON)" rows={3} value={text} onChange={(event) => setText(event.target.value)} />
        <div className="row">
          <Button look="primary" icon={Play} disabled={start.isPending} onClick={() => start.mutate()}>
            {savesFirst ? "Save and run" : "Run"}
          </Button>
          <small className="faint">This is a real run: it sends its requests, mail and signals.</small>
        </div>
        {start.error && <Notice tone="failed">{start.error.message}</Notice>}
        {progress && run && (
          <>
            <div className="row test-status">
              <StatusBadge status={run.status} />
              <RunLink id={run.id} />
              <RunActions run={run} />
            </div>
            {run.error && <ErrorNotice error={run.error} />}
            <OpenWaits progress={progress} />
            <h3>{only === undefined ? "Steps" : `Steps of ${only}`}</h3>
            <Timeline progress={progress} only={only} />
            {run.status === "succeeded" && (
              <>
                <h3>Output</h3>
                <Json value={run.output} />
              </>
            )}
          </>
        )}
      </div>
    </SidePanel>
  );
}
