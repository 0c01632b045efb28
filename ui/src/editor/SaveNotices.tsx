// What stands between a draft and its save: a file that owns the workflow, or someone's newer revision.

import type { Workflow } from "../api/types";
import { Button } from "../components/Button";
import { Ask, Dialog } from "../components/Dialog";
import { Notice } from "../components/states";
import { Time } from "../time/clock";
import { Diff } from "./Diff";
import type { Editor } from "./useEditor";
import type { Saving } from "./useSaving";

interface Props {
  editor: Editor;
  saving: Saving;
}

function Conflict({ editor, saving, newer, load }: Props & { newer: Workflow; load: () => void }) {
  const close = () => saving.ask(undefined);
  return (
    <Dialog wide title="Someone else has saved this workflow" onClose={close}>
      <p className="dialog-lead">
        Revision {newer.revision} was saved at <Time at={newer.savedAt} />
        {newer.file && ` from ${newer.file}`}, so your draft has not been. This is what yours would change in theirs.
      </p>
      <Diff from={newer.source ?? ""} to={editor.draft.source} />
      <footer>
        <Button onClick={close}>Keep editing</Button>
        <Button onClick={load}>Load theirs</Button>
        <Button
          look="danger"
          onClick={() => {
            close();
            void saving.save({ over: newer, force: Boolean(newer.file) });
          }}
        >
          {newer.file ? "Take over from the file" : "Replace theirs with mine"}
        </Button>
      </footer>
    </Dialog>
  );
}

export function SaveNotices({ editor, saving }: Props) {
  const { saved, newer, question } = saving;
  function load() {
    if (!newer) return;
    saving.ask(undefined);
    saving.rebase(newer);
    editor.replace(newer.source ?? "");
  }
  const resolve = saving.changed ? (
    <Button onClick={() => saving.ask("newer")}>Compare</Button>
  ) : (
    <Button onClick={load}>Load it</Button>
  );
  return (
    <>
      {saved?.file && (
        <Notice tone="running">
          This workflow comes from <code>{saved.file}</code> in the server's workflow folder. Change it there, or save
          it here under another name.
        </Notice>
      )}
      {saved && editor.draft.name && editor.draft.name !== saved.name && (
        <Notice tone="running">
          Saving under a new name makes a new workflow. <code>{saved.name}</code> stays as it is.
        </Notice>
      )}
      {saving.deleted && <Notice tone="waiting">This workflow has been deleted. Saving brings it back.</Notice>}
      {newer && (
        <Notice tone="waiting" actions={resolve}>
          This workflow has been saved elsewhere, as revision {newer.revision}.
        </Notice>
      )}
      {newer && question === "newer" && <Conflict editor={editor} saving={saving} newer={newer} load={load} />}
      {question === "file" && (
        <Ask
          title="Take over from the file?"
          confirm="Take over and save"
          danger
          onClose={() => saving.ask((now) => (now === "file" ? undefined : now))}
          act={async () => void (await saving.save({ force: true }))}
        >
          <p>
            The server will run your draft in place of <code>{saved?.file}</code>. The file is not changed, and later
            changes to it are no longer loaded.
          </p>
        </Ask>
      )}
    </>
  );
}
