// The state of the editor: the draft with its history, and what the server says of it.

import { keepPreviousData, queryOptions, useQuery, useSuspenseQuery } from "@tanstack/react-query";
import { useCallback, useMemo, useState } from "react";
import { api, asFile, ok } from "../api/client";
import { queryClient, sessionQuery, specsQuery, useCan } from "../api/queries";
import type { Fault, Output } from "../api/types";
import { useSettled } from "../components/hooks";
import { applyEdit, type Edit, type FlowNode, readDraft, wiredOutputs } from "../model/draft";
import { begin, record, redo, undo } from "../model/history";
import { specOf } from "../model/specs";

export const validationQuery = (source: string) =>
  queryOptions({
    queryKey: ["validation", source],
    queryFn: async () => ({ source, ...(await ok(api.POST("/validate", asFile(source)))) }),
    staleTime: 10_000,
    gcTime: 10_000,
  });

export const mayEdit = async () => (await queryClient.ensureQueryData(sessionQuery)).permissions.includes("edit");

const noProblems: Fault[] = [];
/** The output that takes error items, by the lower-case value of `onError`. */
const errorOutputs = new Map([
  ["continueerroroutput", "error"],
  ["continueregularoutput", "done"],
]);

export function useEditor(source: string) {
  const readOnly = !useCan("edit");
  const specs = useSuspenseQuery(specsQuery).data;
  const [history, setHistory] = useState(() => begin(source));
  const { draft } = history;
  const check = useQuery({
    ...validationQuery(useSettled(draft.source)),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => state.status === "error" && 2000,
  });
  const validation = check.data;

  // While the text is broken, the canvas shows the last nodes that could be read.
  const [nodes, setNodes] = useState(draft.nodes);
  if (!draft.broken && nodes !== draft.nodes) setNodes(draft.nodes);

  const actions = useMemo(
    () => ({
      edit: (edit: Edit, topic?: string) =>
        setHistory((now) => (readOnly ? now : record(now, applyEdit(now.draft, edit), topic))),
      replace: (text: string, topic?: string) => setHistory((now) => record(now, readDraft(text), topic)),
      undo: () => setHistory(undo),
      redo: () => setHistory(redo),
    }),
    [readOnly],
  );

  const given = validation?.outputs;
  /** The outputs that a node has, and any others that it has wires on. */
  const describeOutputs = useCallback(
    (node: FlowNode): Output[] => {
      const checked = given && Object.hasOwn(given, node.name) ? given[node.name] : undefined;
      const own = checked ?? specOf(specs, node)?.outputs ?? [];
      const caught = errorOutputs.get(String(node.entry.onError).toLowerCase());
      const forErrors = caught ? [{ name: caught, doc: "The error item, after the last try." }] : [];
      const all = [...own, ...forErrors, ...wiredOutputs(node).map((name) => ({ name }))];
      return all.filter((output, i) => all.findIndex(({ name }) => name === output.name) === i);
    },
    [given, specs],
  );

  return {
    ...actions,
    draft,
    nodes,
    specs,
    readOnly,
    problems: validation?.problems ?? noProblems,
    /** Whether the problems are those of the text as it stands. */
    checked: validation?.source === draft.source,
    /** Why the server could not check the text, if it could not. */
    checkFailure: check.error ?? check.failureReason,
    canUndo: history.past.length > 0,
    canRedo: history.future.length > 0,
    describeOutputs,
    outputsOf: useCallback((node: FlowNode) => describeOutputs(node).map(({ name }) => name), [describeOutputs]),
  };
}

export type Editor = ReturnType<typeof useEditor>;
