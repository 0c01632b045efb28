// What a field comes to for the item in view. The server works it out, so it is what a run would get.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, ok } from "../api/client";
import { parseJson } from "../api/json";
import type { FlowNode } from "../model/draft";
import { referencesIn } from "../model/renames";
import { capitalize } from "../model/specs";
import type { Scope } from "./form";
import { ReadAs } from "./ReadAs";

const shownLength = 300;

export function previewField(
  { type, version }: Pick<FlowNode, "type" | "version">,
  field: string[],
  value: unknown,
  scope: Scope,
  signal?: AbortSignal,
) {
  // Only the outputs that it names are sent, since all of them may be large.
  const named = referencesIn(JSON.stringify(value).replaceAll('\\"', '"').replaceAll("\\\\", "\\"));
  const outputs = Object.fromEntries(Object.entries(scope.outputs ?? {}).filter(([name]) => named.includes(name)));
  return ok(api.POST("/previews", { body: { type, version, field, value, data: { ...scope, outputs } }, signal }));
}

interface PreviewProps {
  node: FlowNode;
  field: string[];
  /** The field's value, as JSON. */
  json: string;
  scope: Scope;
  /** A problem of the field is shown already, and would only be said twice. */
  quiet: boolean;
}

export function Preview({ node, field, json, scope, quiet }: PreviewProps) {
  const [asked, ask] = useState(json);
  // biome-ignore lint/correctness/useExhaustiveDependencies: it stands for the scope in the key, which is too large to hash
  const scopeKey = useMemo(() => Math.random(), [scope]);
  const { data, error, isFetching } = useQuery({
    queryKey: ["preview", field, asked, scopeKey],
    queryFn: ({ signal }) => previewField(node, field, parseJson(asked), scope, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // A change is asked about at once, but one request at a time, so that fast typing does not pile them up.
  if (asked !== json && !isFetching) ask(json);
  const failure = error?.message ?? data?.error;
  if (failure) return quiet ? null : <small className="problem preview">{capitalize(failure)}</small>;
  if (!data) return null;
  const text = data.reading ?? JSON.stringify(data.value) ?? "undefined";
  return (
    <ReadAs>
      <output className="preview mono">
        {text.length > shownLength ? `${text.slice(0, shownLength).toWellFormed()}…` : text}
      </output>
    </ReadAs>
  );
}
