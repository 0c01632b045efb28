// Opens a saved workflow, an example or a blank one in the editor.

import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { SearchX } from "lucide-react";
import { useId, useRef, useState } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { ApiError, hasStatus, orNull } from "../api/client";
import { examplesQuery, getWorkflow, queryClient, settingsQuery, specsQuery } from "../api/queries";
import { Empty, Loaded } from "../components/states";
import { cleanText, untitled } from "../model/draft";
import { newDraftId } from "../model/names";
import { dropGuard } from "../shell/leaving";
import { getDraft } from "./publish/useKeeping";
import type { Opened } from "./publish/usePublishing";
import { mayEdit, validationQuery } from "./useEditor";
import { Workbench } from "./Workbench";
import "../styles/editor.css";
import "../styles/form.css";
import "../styles/test.css";
import "../styles/data.css";

const blank = `name: ${untitled}\nnodes: []\n`;

async function find(name: string | undefined, params: URLSearchParams): Promise<Opened> {
  const draftId = name ?? params.get("draft") ?? newDraftId();
  const mayHaveDraft = (name !== undefined || params.has("draft")) && (await mayEdit());
  const [saved, draft] = await Promise.all([
    name === undefined ? undefined : orNull(getWorkflow(name)),
    mayHaveDraft ? getDraft(draftId) : null,
  ]);
  if (saved) return { saved, source: saved.source ?? "", draftId, draft: draft ?? undefined };
  // An editor that was open while its workflow was deleted leaves a draft under that name.
  if (draft) return { source: blank, draftId, draft };
  if (name !== undefined) throw new ApiError(404, `There is no workflow named ${name}.`);
  if (params.has("draft")) throw new Error("This draft has been published or discarded.");
  const example = params.get("example");
  if (example === null) return { source: blank, draftId };
  const found = (await queryClient.ensureQueryData(examplesQuery)).find((one) => one.name === example);
  if (!found) throw new Error(`There is no example named ${example}.`);
  return { source: found.source, draftId };
}

async function load(name: string | undefined, params: URLSearchParams): Promise<Opened> {
  const [opened] = await Promise.all([
    find(name, params),
    queryClient.ensureQueryData(specsQuery),
    queryClient.ensureQueryData(settingsQuery),
  ]);
  // The check tells each node's outputs, and so its size, which the first layout needs.
  await queryClient.prefetchQuery(validationQuery(cleanText(opened.draft?.source ?? opened.source)));
  return opened;
}

function Opening({ name, onNewName }: { name?: string; onNewName: (name: string) => void }) {
  const [params] = useSearchParams();
  // Each opening loads once. From then on the draft is the editor's, whatever happens on the server.
  const query = useQuery({
    queryKey: ["opening", useId()],
    queryFn: () => load(name, params),
    enabled: ({ state }) => state.data === undefined,
    gcTime: 0,
  });
  if (hasStatus(query.error, 404)) {
    return (
      <Empty icon={SearchX} title={`There is no workflow named ${name}`}>
        <Link href="/">See all workflows</Link>
      </Empty>
    );
  }
  return (
    <Loaded query={query}>
      {(opened) => (
        <ReactFlowProvider>
          <Workbench opened={opened} onNewName={onNewName} />
        </ReactFlowProvider>
      )}
    </Loaded>
  );
}

export function EditorPage({ name }: { name?: string }) {
  const [, navigate] = useLocation();
  // A new address opens a new editor, unless it is the one that a publish has just given to this one.
  const savedAs = useRef<string>(null);
  const [shown, setShown] = useState({ name, opening: 0 });
  if (name !== shown.name) setShown({ name, opening: shown.opening + (name === savedAs.current ? 0 : 1) });

  function moveTo(next: string) {
    savedAs.current = next;
    dropGuard();
    navigate(`/workflows/${next}`, { replace: true });
  }
  return <Opening key={shown.opening} name={name} onNewName={moveTo} />;
}
