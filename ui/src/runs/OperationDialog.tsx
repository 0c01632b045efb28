// Retries, cancels or migrates many runs: first a dry run, and then, if the viewer agrees, the operation.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, ok } from "../api/client";
import { fixed, refreshLive } from "../api/queries";
import type { Operation, RunFilter } from "../api/types";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { useSettled } from "../components/hooks";
import { Input, JsonInput, Select } from "../components/inputs";
import { OnceButton } from "../components/OnceButton";
import { plural } from "../components/Page";
import { Notice } from "../components/states";
import { capitalize } from "../model/specs";
import { retryChoices } from "../run/RunActions";
import { describeFilter } from "./filters";
import { OperationProgress, useOperation } from "./operation";

export interface Order {
  action: Operation["action"];
  filter: RunFilter;
  /** The runs in words, such as "3 selected runs". */
  subject: string;
}

const effects = {
  retry: "Each is taken up where it failed.",
  cancel: "Each ends for good, with its waits and its child runs.",
  migrate: "Each keeps its waits and deadlines. A failed one is not retried by the move.",
};

function readRenames(text: string): Record<string, string> {
  const lines = text.split("\n").filter((line) => line.trim());
  return Object.fromEntries(
    lines.map((line) => {
      const names = line.split("=").map((name) => name.trim());
      if (names.length !== 2 || names.includes("")) throw new Error(`Write “${line}” as Old name = New name.`);
      return names;
    }),
  );
}

export function OperationDialog({
  action,
  filter,
  subject,
  onStart,
  onClose,
}: Order & { onStart?: () => void; onClose: () => void }) {
  const [options, setOptions] = useState({ on: action === "retry" ? "own" : "latest", number: "", renames: "" });
  const settled = useSettled(options, 400);
  const moves = action !== "cancel" && options.on === "latest";
  async function start(dryRun: boolean) {
    const revision = settled.number ? Number(settled.number) : ("latest" as const);
    const migration = action !== "cancel" &&
      settled.on === "latest" && { revision, rename: readRenames(settled.renames) };
    return (await ok(api.POST("/operations", { body: { action, filter, dryRun, ...migration } }))).id;
  }
  const trial = useQuery({
    queryKey: ["dry run", action, filter, settled],
    queryFn: () => start(true),
    ...fixed,
    gcTime: 0,
  });
  const real = useMutation({ mutationFn: () => start(false), onSuccess: onStart });
  const { data: operation, error } = useOperation(real.data ?? trial.data);
  const finished = operation?.status === "finished";
  useEffect(() => {
    if (finished && real.data) void refreshLive();
  }, [finished, real.data]);
  const failure = real.error ?? trial.error ?? error;
  const bind = (name: keyof typeof options) => ({
    value: options[name],
    disabled: real.isPending || real.isSuccess,
    onChange: (event: { target: { value: string } }) => setOptions({ ...options, [name]: event.target.value }),
  });
  const ready = finished && operation.done > 0 && options === settled && !real.isPending;
  return (
    <Dialog title={`${capitalize(action)} ${subject}`} onClose={onClose}>
      <div className="dialog-body">
        {!filter.id && <p className="muted">{describeFilter(filter)}</p>}
        <p>{effects[action]}</p>
        {action === "retry" && <Select label="Retry on" options={retryChoices} {...bind("on")} />}
        {action === "migrate" && (
          <Input label="To revision" type="number" min={1} placeholder="The latest" {...bind("number")} />
        )}
        {moves && (
          <JsonInput
            label="Renamed nodes, one a line"
            rows={2}
            placeholder="Old name = New name"
            {...bind("renames")}
          />
        )}
        {operation ? <OperationProgress operation={operation} /> : !failure && <p className="muted">Counting…</p>}
        {failure && <Notice tone="failed">{failure.message}</Notice>}
        {real.data && !finished && <p className="muted">It goes on if you close this.</p>}
        <footer>
          <Button onClick={onClose}>{real.data ? "Done" : "Back"}</Button>
          {!real.data && (
            <OnceButton
              look={action === "cancel" ? "danger" : "primary"}
              disabled={!ready}
              onClick={() => real.mutate()}
            >
              {capitalize(action)} {finished && plural(operation.done, "run")}
            </OnceButton>
          )}
        </footer>
      </div>
    </Dialog>
  );
}
