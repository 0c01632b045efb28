// Tests the draft in a sandbox. The test follows the draft: after an edit it is played again with the same moves.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { api, ok } from "../../api/client";
import { parseJson, readTypedJson } from "../../api/json";
import { queryClient, statsQuery } from "../../api/queries";
import type { Played, TestCall } from "../../api/types";
import { randomName } from "../../model/names";
import { specOf } from "../../model/specs";
import { serverNow } from "../../time/clock";
import type { Editor } from "../useEditor";
import { outline } from "./outline";
import {
  type Move,
  movesBefore,
  type Pins,
  type Reply,
  renameInMove,
  renamesBetween,
  type Session,
  scenarioOf,
} from "./script";
import { readSetting, type Setting } from "./setting";

interface Setup {
  /** The input as it was typed. Until then, the box shows an outline of the trigger's item. */
  text?: string;
  trigger?: string;
  setting?: Setting;
  pins: Pins;
  session?: Session;
}

/** A test outlasts a reload. It may hold real data, so it goes with its tab. */
function useSetup(draftId: string) {
  const key = `bide.test.${draftId}`;
  const [setup, setSetup] = useState(() => parseJson(sessionStorage.getItem(key) ?? '{"pins": {}}') as Setup);
  useEffect(() => {
    try {
      sessionStorage.setItem(key, JSON.stringify(setup));
    } catch {
      sessionStorage.removeItem(key); // too large to keep, and an older one would mislead
    }
  }, [key, setup]);
  return [setup, setSetup] as const;
}

function withNames({ trigger, pins, session, ...typed }: Setup, names: Map<string, string>): Setup {
  return {
    ...typed,
    trigger: names.get(trigger ?? "") ?? trigger,
    pins: Object.fromEntries(Object.entries(pins).map(([node, reply]) => [names.get(node) ?? node, reply])),
    session: session && { ...session, moves: session.moves.map((move) => renameInMove(move, names)) },
  };
}

/** While `frozen`, edits are not followed, so that typing in a form does not play the test at each key. */
export function useTest(editor: Editor, draftId: string, frozen: boolean) {
  const [setup, setSetup] = useSetup(draftId);
  const { session, pins, setting = {} } = setup;
  const triggers = editor.nodes.filter((node) => specOf(editor.specs, node)?.trigger);
  const trigger = triggers.find(({ name }) => name === setup.trigger) ?? triggers[0];
  const [openedAt] = useState(serverNow);
  const text = setup.text ?? JSON.stringify(trigger && outline(trigger, openedAt), null, 2) ?? "";

  const sound = editor.checked && editor.problems.length === 0;
  const [tested, setTested] = useState(sound ? editor.draft : undefined);
  if (sound && !frozen && tested !== editor.draft) {
    setTested(editor.draft);
    const names = renamesBetween(tested?.nodes ?? [], editor.draft.nodes);
    if (names.size > 0) setSetup(withNames(setup, names));
  }

  // The start follows the draft's triggers, one of which may have been added or renamed since.
  const at = tested?.nodes.find(({ name }) => name === trigger?.name)?.name;
  const scenario = useMemo(
    () =>
      session &&
      tested &&
      scenarioOf({ ...session, start: { node: at, input: session.start.input } }, pins, tested.nodes),
    [session, tested, pins, at],
  );
  const play = (realCall?: unknown, signal?: AbortSignal) =>
    ok(api.POST("/tests", { body: { source: tested?.source ?? "", scenario, realCall }, signal }));
  const query = useQuery({
    queryKey: ["test", tested?.source, JSON.stringify(scenario)],
    queryFn: ({ signal }) => play(undefined, signal),
    enabled: scenario !== undefined,
    placeholderData: keepPreviousData,
    staleTime: Number.POSITIVE_INFINITY,
    gcTime: 0,
  });
  const played: Played | undefined = session && query.data;

  const change = (changes: Partial<Setup>) => setSetup((now) => ({ ...now, ...changes }));
  const setMoves = (moves: Move[]) => session && change({ session: { ...session, moves } });
  /** A new move takes the place of those that could not be played. */
  const playedMoves = () =>
    played?.stopped && session ? movesBefore(session, played.entries) : (session?.moves ?? []);

  function reply({ node, when }: TestCall, given: Reply, pin: boolean) {
    if (pin) change({ pins: { ...pins, [node]: given } });
    else setMoves([...playedMoves(), { node, reply: { ...(when !== undefined && { when }), ...given } }]);
  }

  return {
    text,
    triggers,
    trigger,
    setting,
    pins,
    scenario,
    played,
    name: tested?.name ?? "",
    canRun: sound,
    /** Whether what is shown is of an earlier text than the one on screen. */
    stale: played !== undefined && tested !== editor.draft,
    busy: query.isFetching,
    error: session && query.error,
    retry: () => query.refetch(),
    setInput: (input: string, at?: string) => change({ text: input, ...(at !== undefined && { trigger: at }) }),
    setTrigger: (name: string) => change({ trigger: name, session: undefined }),
    setSetting: (changes: Setting) => change({ setting: { ...setting, ...changes } }),
    /** Throws if what was typed cannot be read. */
    start() {
      const now = queryClient.getQueryData(statsQuery.queryKey)?.now ?? new Date().toISOString();
      const clock = now.replace(/\.\d+/, "");
      const start = { input: readTypedJson(text) };
      change({ session: { clock, seed: randomName(), start, ...readSetting(setting), moves: [] } });
    },
    move: (move: Move) => setMoves([...playedMoves(), move]),
    undo: session?.moves.length ? () => setMoves(session.moves.slice(0, -1)) : undefined,
    reply,
    unpin: (node: string) =>
      change({ pins: Object.fromEntries(Object.entries(pins).filter(([name]) => name !== node)) }),
    /** Makes the call once. What comes of it is kept as a reply, so that no later play makes it again. */
    async callForReal(call: TestCall, pin: boolean) {
      const { recorded } = await play({ node: call.node, when: call.when });
      if (recorded === undefined) throw new Error("The test did not come to this call again, so nothing was sent.");
      reply(call, recorded as Reply, pin);
    },
  };
}

export type Test = ReturnType<typeof useTest>;
