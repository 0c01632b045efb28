// The queries that several pages share. Whatever can change is polled while its page is in view.

import { keepPreviousData, QueryClient, queryOptions, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, isUnavailable, ok } from "./client";
import type { Permission, Workflow } from "./types";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is often on this machine, and so in reach when the browser calls itself offline.
    queries: { networkMode: "always", retry: (failures, error) => isUnavailable(error) && failures < 1 },
    mutations: { networkMode: "always" },
  },
});

/** Marks a query as one of the server's changing state, which every action refreshes. */
export const live = { refetchInterval: 2000, meta: { live: true } };
export const fixed = { staleTime: Number.POSITIVE_INFINITY, gcTime: Number.POSITIVE_INFINITY };

export const refreshLive = () => queryClient.invalidateQueries({ predicate: (query) => query.meta?.live === true });

export const sessionQuery = queryOptions({ queryKey: ["session"], queryFn: () => ok(api.GET("/session")), ...fixed });

export const useCan = (needed: Permission) => useQuery(sessionQuery).data?.permissions.includes(needed) === true;

export const statsQuery = queryOptions({ queryKey: ["stats"], queryFn: () => ok(api.GET("/stats")), ...live });

export const specsQuery = queryOptions({
  queryKey: ["specs"],
  queryFn: async () => (await ok(api.GET("/nodes", { params: { query: { limit: 1000 } } }))).items,
  ...fixed,
});

export const settingsQuery = queryOptions({
  queryKey: ["settings"],
  queryFn: async () => (await ok(api.GET("/settings"))).items,
  ...fixed,
});

export const examplesQuery = queryOptions({
  queryKey: ["examples"],
  queryFn: async () => (await ok(api.GET("/examples"))).items,
  ...fixed,
});

export const workflowsQuery = queryOptions({
  queryKey: ["all workflows"],
  queryFn: () => everyPage((query) => ok(api.GET("/workflows", { params: { query } }))),
});

export const workflowNamesQuery = queryOptions({
  ...workflowsQuery,
  select: (workflows) => workflows.map(({ name }) => name),
});

/** Without a revision, the current one. */
export const getWorkflow = (name: string, revision?: number) =>
  // The other form of this reply, the bare file, comes only when asked for.
  ok(api.GET("/workflows/{name}", { params: { path: { name }, query: { revision } } })) as Promise<Workflow>;

export const revisionQuery = (name: string, revision: number) =>
  queryOptions({ queryKey: ["revision", name, revision], queryFn: () => getWorkflow(name, revision) });

export interface Page<T> {
  items: T[];
  next?: string | null;
}

export interface Paging {
  cursor?: string;
  limit: number;
}

export async function everyPage<T>(load: (paging: Paging) => Promise<Page<T>>): Promise<T[]> {
  const all: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await load({ cursor, limit: 1000 });
    all.push(...page.items);
    cursor = page.next ?? undefined;
  } while (cursor);
  return all;
}

/** A page of a list that has been sorted or filtered here. */
export function pageOf<T>(all: T[], { cursor, limit }: Paging): Page<T> {
  const end = Number(cursor ?? 0) + limit;
  return { items: all.slice(end - limit, end), next: end < all.length ? String(end) : null };
}

/**
 * One page of a list at a time, kept fresh. A change of `key` goes back to the first.
 * The browser's history remembers the page, so Back and a reload return to it.
 */
export function usePaged<T>(
  key: [name: string, ...filters: unknown[]],
  load: (paging: Paging, signal: AbortSignal) => Promise<Page<T>>,
  limit = 50,
  interval: number | ((page?: Page<T>) => number | false) = live.refetchInterval,
) {
  const list = JSON.stringify(key);
  const slot = `page of ${key[0]}`;
  const [visited, setVisited] = useState<{ list: string; cursors: string[] }>(
    () => history.state?.[slot] ?? { list, cursors: [] },
  );
  if (visited.list !== list) setVisited({ list, cursors: [] });
  useEffect(() => {
    const remembered = history.state?.[slot]?.cursors.at(-1);
    if (remembered !== visited.cursors.at(-1)) history.replaceState({ ...history.state, [slot]: visited }, "");
  }, [slot, visited]);
  const cursors = visited.list === list ? visited.cursors : [];
  const cursor = cursors.at(-1);
  const query = useQuery({
    queryKey: [...key, cursor],
    queryFn: ({ signal }) => load({ cursor, limit }, signal),
    placeholderData: keepPreviousData,
    ...live,
    refetchInterval: ({ state }) => (typeof interval === "number" ? interval : interval(state.data)),
  });
  const next = query.isPlaceholderData ? undefined : query.data?.next;
  return {
    query,
    number: cursors.length + 1,
    back: cursor === undefined ? undefined : () => setVisited({ list, cursors: cursors.slice(0, -1) }),
    forward: next ? () => setVisited({ list, cursors: [...cursors, next] }) : undefined,
  };
}

export type Paged<T> = ReturnType<typeof usePaged<T>>;
