// What can be done to a workflow from its row in the list.

import { useMutation } from "@tanstack/react-query";
import { Copy, Download, Pause, Play, Zap, ZapOff } from "lucide-react";
import { useLocation } from "wouter";
import { api, ok, orNull } from "../api/client";
import { getWorkflow } from "../api/queries";
import type { Workflow } from "../api/types";
import { AskButton } from "../components/Ask";
import { Button } from "../components/Button";
import { downloadYaml } from "../components/download";
import { Input } from "../components/inputs";
import { toast } from "../components/toasts";
import { newDraftId } from "../model/names";

function Switches({ workflow: { name, paused, triggers } }: { workflow: Workflow }) {
  const change = async (body: { paused?: boolean; triggers?: boolean }, done: string) => {
    await ok(api.PATCH("/workflows/{name}", { params: { path: { name } }, body }));
    return done;
  };
  const [pause, turn] = [paused ? "Unpause" : "Pause", triggers ? "off" : "on"];
  // The keys keep an open dialog as it was asked, if someone else sets the switch meanwhile.
  return (
    <>
      <AskButton
        key={turn}
        needs="operate"
        button={{ icon: triggers ? ZapOff : Zap, label: `Turn ${turn} the triggers of ${name}` }}
        title={`Turn ${turn} the triggers of ${name}?`}
        confirm={`Turn ${turn}`}
        act={() => change({ triggers: !triggers }, `The triggers of ${name} are ${turn}.`)}
      >
        <p>
          {triggers
            ? "Its webhooks answer 503, and its schedules and consumers start nothing. Live runs go on."
            : "Its triggers start runs again. Schedules do not catch up on what they have missed."}
        </p>
      </AskButton>
      <AskButton
        key={pause}
        needs="operate"
        button={{ icon: paused ? Play : Pause, label: `${pause} ${name}` }}
        title={`${pause} ${name}?`}
        confirm={pause}
        act={() => change({ paused: !paused }, `${pause}d ${name}.`)}
      >
        <p>
          {paused
            ? "Its runs go on, and those that were started meanwhile begin."
            : "No node runs until you unpause it. Starts, signals and answers are kept."}
        </p>
      </AskButton>
    </>
  );
}

/** The copy is a draft, since its triggers would otherwise go live beside those of the original. */
function Duplicate({ name }: { name: string }) {
  const [, navigate] = useLocation();
  async function duplicate(copy: string) {
    if (await orNull(getWorkflow(copy))) throw new Error(`There already is a workflow named ${copy}.`);
    const [{ source = "" }, { parseYaml, printYaml }] = await Promise.all([getWorkflow(name), import("../model/yaml")]);
    const doc = parseYaml(source);
    doc.set("name", copy);
    const id = newDraftId();
    await ok(api.PUT("/drafts/{id}", { params: { path: { id } }, body: { source: printYaml(doc, source) } }));
    navigate(`/new?draft=${id}`);
    return `${copy} is a draft until you publish it.`;
  }
  return (
    <AskButton
      needs="edit"
      button={{ icon: Copy, label: `Duplicate ${name}` }}
      title={`Duplicate ${name}`}
      confirm="Duplicate"
      act={(value) => duplicate(value("name").trim())}
    >
      <Input label="Name of the copy" name="name" required defaultValue={`${name}-copy`} hint="It opens as a draft." />
    </AskButton>
  );
}

export function WorkflowActions({ workflow }: { workflow: Workflow }) {
  const { name } = workflow;
  const exporting = useMutation({
    mutationFn: async () => downloadYaml(`${name}.yaml`, (await getWorkflow(name)).source ?? ""),
    onError: (error) => toast(error.message, true),
  });
  return (
    <>
      <Switches workflow={workflow} />
      <Duplicate name={name} />
      <Button icon={Download} label={`Export ${name}`} onClick={() => exporting.mutate()} />
    </>
  );
}
