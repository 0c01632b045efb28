// The data that a node's form shows: from the last test, or from a run that the viewer has chosen.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { asJson } from "../../api/json";
import type { Scope } from "../../form/form";
import { previewField } from "../../form/Preview";
import { asRecord, type Draft, type FlowNode } from "../../model/draft";
import { nodeAt } from "../../model/paths";
import { useRun } from "../../run/useRun";
import type { Test } from "../test/useTest";
import { type Arrival, follow, type Sample } from "./arrivals";

/** Where the data comes from. It stays as it is from one form to the next. */
export function useSample(test: Test, shownRun: number) {
  const [runId, choose] = useState<string>();
  const chosen = useRun(runId).data;
  const own = test.played?.runs.filter(({ run }) => run.workflow === test.name) ?? [];
  const tested = own.find((one) => one === test.played?.runs[shownRun]) ?? own[0];
  const sample: Sample | undefined = runId ? chosen : tested;
  return { sample, runId, choose, tested };
}

export type Sampling = ReturnType<typeof useSample>;

/** What expressions see of the workflow and the run, whatever the item. */
function surroundings(draft: Draft, sample: Sample | undefined): Scope {
  const top = (key: string) => nodeAt(draft.doc, [key])?.toJS(draft.doc);
  const run = sample?.run;
  return {
    workflow: draft.name,
    timezone: top("timezone"),
    variables: asJson(asRecord(top("variables"))),
    cache: run?.cache ?? asJson(asRecord(top("cache"))),
    ...(run && { run: run.id, startedAt: run.startedAt, input: run.input }),
  };
}

async function roundsOf({ type, fields }: FlowNode, scope: Scope): Promise<unknown[]> {
  const { value } = await previewField({ type }, ["items"], asJson(fields.items), scope);
  const [items, size] = [Array.isArray(value) ? value : [], Number(fields.batchSize)];
  return size > 0
    ? Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size))
    : items;
}

export function useNodeData(draft: Draft, node: FlowNode, sample: Sample | undefined) {
  // The form cannot change these, and reading them at each key would be slow.
  // biome-ignore lint/correctness/useExhaustiveDependencies: as above
  const around = useMemo(() => surroundings(draft, sample), [sample]);
  const { data } = useQuery({
    queryKey: ["arrivals", node.index, sample?.run.id, sample?.steps.length, sample?.run.status],
    async queryFn() {
      if (!sample) return { arrivals: [] as Arrival[] };
      const path = follow(draft.nodes, sample, (loop, at) => roundsOf(loop, { ...around, ...at }));
      return { arrivals: await path.at(node), result: await path.roundResult(node) };
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const arrivals = data?.arrivals ?? [];
  const error = sample?.run.error;
  const failed =
    error?.node === node.name
      ? arrivals.findIndex(({ item }) => JSON.stringify(item) === JSON.stringify(error.item))
      : 0;
  const [picked, pick] = useState<number>();
  const index = Math.min(picked ?? Math.max(0, failed), arrivals.length - 1);
  const arrival = arrivals[index];
  const result = data?.result;
  const scopes = useMemo(
    () => ({ scope: { ...around, ...arrival }, resultScope: result && { ...around, ...result } }),
    [around, arrival, result],
  );
  return {
    ...scopes,
    reached: arrival !== undefined,
    loading: data === undefined,
    index,
    count: arrivals.length,
    pick,
  };
}

export type NodeData = ReturnType<typeof useNodeData>;
