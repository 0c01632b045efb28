// Real data as a test's input: that of a past run, or a request to a temporary address.

import { useMutation, useQuery } from "@tanstack/react-query";
import { History, LoaderCircle } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";
import { api, ok } from "../../api/client";
import { asJson } from "../../api/json";
import { fixed, usePaged } from "../../api/queries";
import { CopyLine } from "../../components/CopyLine";
import { Dialog } from "../../components/Dialog";
import { useSettled } from "../../components/hooks";
import { SearchBox } from "../../components/inputs";
import { PagedList } from "../../components/Page";
import { Empty, Loaded, Notice } from "../../components/states";
import { StatusBadge } from "../../components/values";
import { usePublicUrl } from "../../form/webhook";
import type { FlowNode } from "../../model/draft";
import { Time } from "../../time/clock";

interface SourceProps {
  /** `at` is the node at which it came in. */
  onInput: (input: unknown, at?: string) => void;
  onClose: () => void;
}

export function PastRuns({ workflow, onInput, onClose }: SourceProps & { workflow: string }) {
  const [text, setText] = useState("");
  const q = useSettled(text.trim()) || undefined;
  const paged = usePaged(
    ["inputs", workflow, q],
    (paging) => ok(api.GET("/runs", { params: { query: { workflow, q, ...paging } } })),
    8,
  );
  const take = useMutation({
    async mutationFn(id: string) {
      const [{ input }, steps] = await Promise.all([
        ok(api.GET("/runs/{id}", { params: { path: { id } } })),
        ok(api.GET("/runs/{id}/steps", { params: { path: { id }, query: { limit: 1 } } })),
      ]);
      if (input === undefined) throw new Error("This run is from before inputs were stored.");
      onInput(input, steps.items[0]?.node);
      onClose();
    },
  });
  return (
    <Dialog title="Use the input of a past run" onClose={onClose}>
      <div className="dialog-body past-runs" data-first>
        <SearchBox label="Search by id, label or input" value={text} onChange={({ target }) => setText(target.value)} />
        {take.error && <Notice tone="failed">{take.error.message}</Notice>}
        <PagedList
          paged={paged}
          empty={<Empty icon={History} title={q ? "No run matches" : "This workflow has no runs yet"} />}
        >
          {(runs) => (
            <ul>
              {runs.map(({ id, status, startedAt, labels }) => (
                <li key={id}>
                  <button type="button" onClick={() => take.mutate(id)}>
                    <span>
                      <Time at={startedAt} />
                      <small className="clip faint mono">
                        {[id, ...Object.entries(labels ?? {}).map((label) => label.join(": "))].join(" · ")}
                      </small>
                    </span>
                    <StatusBadge status={status} />
                  </button>
                </li>
              ))}
            </ul>
          )}
        </PagedList>
      </div>
    </Dialog>
  );
}

export function CaptureRequest({ node, onInput, onClose }: SourceProps & { node: FlowNode }) {
  const opened = useQuery({
    queryKey: ["new capture"],
    queryFn: () => ok(api.POST("/captures", { body: { type: node.type, with: asJson(node.fields) } })),
    ...fixed,
    gcTime: 0,
  });
  const id = opened.data?.id ?? "";
  const { data: capture, error } = useQuery({
    queryKey: ["capture", id],
    queryFn: () => ok(api.GET("/captures/{id}", { params: { path: { id } } })),
    enabled: id !== "",
    refetchInterval: 1000,
    // The request is usually sent from another window.
    refetchIntervalInBackground: true,
  });
  const url = usePublicUrl(opened.data?.path ?? "");
  const take = useEffectEvent((item: unknown) => {
    onInput(item, node.name);
    onClose();
  });
  useEffect(() => {
    if (capture?.item !== undefined) take(capture.item);
  }, [capture]);

  return (
    <Dialog title="Capture a request" onClose={onClose}>
      <div className="dialog-body">
        <Loaded query={opened}>
          {({ method }) => (
            <>
              <p>
                Send a {method} request to this address within 15 minutes, with the credential that {node.name} asks
                for. It becomes the test's input, and starts no run.
              </p>
              <CopyLine label="the test address" text={url} />
              {capture?.refused && <Notice tone="waiting">A request came and was refused: {capture.refused}</Notice>}
              {error ? (
                <Notice tone="failed">{error.message}</Notice>
              ) : (
                <p className="row muted" role="status">
                  <LoaderCircle className="spin" /> Waiting for a request…
                </p>
              )}
            </>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
