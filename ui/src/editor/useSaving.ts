// Saving a draft without overwriting anything unasked.

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, asFile, hasStatus, ok, orNull } from "../api/client";
import { getWorkflow, queryClient } from "../api/queries";
import type { Workflow } from "../api/types";
import { toast } from "../components/toasts";
import { cleanText, type Draft } from "../model/draft";
import { useGuard } from "../shell/leaving";

export interface Opened {
  source: string;
  /** Left out for a workflow that is not on the server yet. */
  saved?: Workflow;
}

/** What the viewer has agreed to: to replace this newer revision, or to take over from the file. */
interface Consent {
  over?: Workflow;
  force?: boolean;
}

function put({ name, source }: Draft, base: Workflow | undefined, force?: boolean) {
  const file = asFile(source);
  const header = base ? { "If-Match": `"${base.tag}"` } : { "If-None-Match": "*" as const };
  return ok(api.PUT("/workflows/{name}", { ...file, params: { path: { name }, query: { force }, header } }));
}

export function useSaving(draft: Draft, opened: Opened, onNewName: (name: string) => void) {
  const [base, setBase] = useState(() => ({ saved: opened.saved, source: cleanText(opened.source) }));
  const { saved } = base;
  const [question, setQuestion] = useState<"file" | "newer">();
  const changed = draft.source !== base.source;
  useGuard(changed);

  // The tag is in the key so that a reply from before a save is never taken for a newer revision.
  const current = useQuery({
    queryKey: ["current", saved?.name, saved?.tag],
    queryFn: () => (saved ? orNull(getWorkflow(saved.name)) : null),
    initialData: saved,
    refetchInterval: 5000,
    gcTime: 0,
  });

  async function attempt({ over, force }: Consent): Promise<Workflow | undefined> {
    if (draft.broken) throw new Error(`The YAML cannot be read. ${draft.broken}.`);
    if (!/^[a-z0-9_-]+$/.test(draft.name))
      throw new Error("Give the workflow a name of lower-case letters, digits, - and _.");
    const replaced = draft.name === saved?.name && current.data !== null ? (over ?? saved) : undefined;
    if (replaced?.file && !force) return void setQuestion("file");
    try {
      const workflow = await put(draft, replaced, force);
      setBase({ saved: workflow, source: draft.source });
      queryClient.removeQueries({ queryKey: ["revision", workflow.name, workflow.revision], type: "inactive" });
      if (workflow.name !== saved?.name) onNewName(workflow.name);
      const same = workflow.revision === replaced?.revision;
      toast(
        same
          ? `Saved. It runs as before, so it is still revision ${workflow.revision}.`
          : `Saved ${workflow.name} as revision ${workflow.revision}.`,
      );
      return workflow;
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      if (!replaced) throw new Error(`There is already a workflow named ${draft.name}. Choose another name.`);
      if (!(await current.refetch()).data)
        throw new Error("The workflow has been deleted. Save again to bring it back.");
      return void setQuestion("newer");
    }
  }

  const saving = useMutation({ mutationFn: attempt, onError: (error) => toast(`Not saved. ${error.message}`, true) });

  return {
    saved,
    changed,
    upToDate: saved !== undefined && !changed && current.data !== null,
    busy: saving.isPending,
    /** What someone else has saved since. */
    newer: current.data && current.data.tag !== saved?.tag && !saving.isPending ? current.data : undefined,
    deleted: saved !== undefined && current.data === null,
    question,
    ask: setQuestion,
    /** Gives nothing if the save failed or needs an answer first. Either has been shown. */
    save: (consent: Consent = {}) => saving.mutateAsync(consent).catch(() => undefined),
    rebase: (workflow: Workflow) => setBase({ saved: workflow, source: cleanText(workflow.source ?? "") }),
  };
}

export type Saving = ReturnType<typeof useSaving>;
