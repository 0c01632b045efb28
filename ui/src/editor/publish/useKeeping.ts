// Keeps the text on screen on the server as a draft, one write at a time.

import { useEffect, useEffectEvent, useRef, useState } from "react";
import { api, hasStatus, ok, orNull } from "../../api/client";
import type { StoredDraft } from "../../api/types";
import { randomName } from "../../model/names";
import { useGuard } from "../../shell/leaving";

/** How long typing has to pause before the draft is sent, and how long a failure waits for the next try. */
const pauses = { typing: 400, failure: 2000 };

/** All writes of drafts in this tab, so that an editor that opens sees what one that closed still had to send. */
let writes: Promise<unknown> = Promise.resolve();

function inTurn<T>(write: () => Promise<T>): Promise<T> {
  const done = writes.then(write);
  writes = done.catch(() => undefined);
  return done;
}

const read = (id: string) => orNull(ok(api.GET("/drafts/{id}", { params: { path: { id } } })));

export const getDraft = (id: string) => inTurn(() => read(id));

/** What the server holds, or is to hold. Without a source there is no draft. */
export interface Kept {
  source?: string;
  base?: string;
}

interface Stored extends Kept {
  version?: string;
  /** A write got no reply, so the server may hold something else. */
  unsure?: boolean;
}

const isSame = (stored: Stored, wanted: Kept) =>
  !stored.unsure && stored.source === wanted.source && (wanted.source === undefined || stored.base === wanted.base);

export function useKeeping(id: string, wanted: Kept, opened: StoredDraft | undefined) {
  const [editor] = useState(randomName);
  const [stored, showStored] = useState<Stored>(opened ?? {});
  const [failure, setFailure] = useState<Error>();
  /** A draft that someone else has written over the one that this editor knows. */
  const [theirs, setTheirs] = useState<StoredDraft>();
  const latest = useRef({ id, wanted, stored, theirs });
  Object.assign(latest.current, { id, wanted, theirs });

  function setStored(next: Stored) {
    latest.current.stored = next;
    showStored(next);
  }

  async function send({ id, wanted: { source, base }, stored }: typeof latest.current): Promise<Stored> {
    const path = { id };
    if (source !== undefined) {
      const body = { source, base, editor, replaces: stored.version };
      return { ...(await ok(api.PUT("/drafts/{id}", { params: { path }, body }))), source };
    }
    const now = await read(id);
    if (now && (now.editor === editor || now.version === stored.version))
      await ok(api.DELETE("/drafts/{id}", { params: { path, query: { version: now.version } } }));
    return {};
  }

  async function write() {
    const now = { ...latest.current };
    if (now.theirs || isSame(now.stored, now.wanted)) return;
    try {
      setStored(await send(now));
      setFailure(undefined);
    } catch (error) {
      const other = hasStatus(error, 412) && (await read(now.id).catch(() => null));
      setFailure(other ? undefined : (error as Error));
      if (!other) setStored({ ...now.stored, unsure: true });
      else if (other.source === now.wanted.source) setStored(other);
      else setTheirs(other);
    }
  }

  const flush = () => inTurn(write);
  const flushLater = useEffectEvent(flush);
  const pending = !isSame(stored, wanted);
  // biome-ignore lint/correctness/useExhaustiveDependencies: each change of the text or of what is stored starts the pause again
  useEffect(() => {
    if (!pending || theirs) return;
    const timer = setTimeout(flushLater, failure ? pauses.failure : pauses.typing);
    const holdTab = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", holdTab);
    return () => {
      clearTimeout(timer);
      removeEventListener("beforeunload", holdTab);
    };
  }, [pending, wanted.source, stored, theirs, failure]);
  useEffect(() => () => void flushLater(), []);
  useGuard(pending && Boolean(failure ?? theirs));

  return {
    pending,
    exists: stored.source !== undefined,
    failure: pending ? failure : undefined,
    theirs,
    flush,
    /** Takes note of their draft, so that the next write replaces it. */
    settle() {
      if (theirs) setStored(theirs);
      setTheirs(undefined);
    },
    /** Sends the draft, and then runs something that removes it if it gives a result. No write comes in between. */
    consume: <T>(use: () => Promise<T | undefined>) =>
      inTurn(async () => {
        await write();
        const { stored, wanted } = latest.current;
        const result = await use();
        if (result !== undefined) {
          latest.current.wanted = {};
          setStored(isSame(stored, wanted) ? {} : { ...stored, unsure: true });
        }
        return result;
      }),
  };
}
