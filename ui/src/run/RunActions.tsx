import { Ban, RotateCcw } from "lucide-react";
import { api, ok } from "../api/client";
import { useCanWrite } from "../api/queries";
import type { Run } from "../api/types";
import { Button } from "../components/Button";
import { AskButton } from "../components/Dialog";
import { useAction } from "../components/toasts";

export function RunActions({ run }: { run: Run }) {
  const params = { path: { id: run.id } };
  const retry = useAction(async () => {
    await ok(api.POST("/runs/{id}/retry", { params }));
    return "The failed step is being tried again.";
  });
  if (!useCanWrite()) return null;
  if (run.status === "failed") {
    return (
      <Button icon={RotateCcw} disabled={retry.isPending} onClick={() => retry.mutate()}>
        Retry
      </Button>
    );
  }
  if (run.endedAt) return null;
  return (
    <AskButton
      button={{ icon: Ban, children: "Cancel run" }}
      title="Cancel this run?"
      confirm="Cancel run"
      danger
      act={async () => {
        await ok(api.POST("/runs/{id}/cancel", { params }));
        return "The run was cancelled.";
      }}
    >
      <p>
        This run of <strong>{run.workflow}</strong> ends for good, with its waits and its child runs. No further node
        runs.
      </p>
    </AskButton>
  );
}
