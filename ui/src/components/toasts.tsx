// Short notices of what an action did.

import { useMutation } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useSyncExternalStore } from "react";
import { refreshLive } from "../api/queries";
import { Button } from "./Button";

let current: { text: string; failed: boolean } | undefined;
let timer: number | undefined;
const listeners = new Set<() => void>();

function show(next: typeof current) {
  current = next;
  clearTimeout(timer);
  if (next) timer = window.setTimeout(() => show(undefined), next.failed ? 12_000 : 4000);
  for (const listener of listeners) listener();
}

export const toast = (text: string, failed = false) => show({ text, failed });

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function Toasts() {
  const shown = useSyncExternalStore(subscribe, () => current);
  return (
    <div className="toasts" role="status">
      {shown && (
        <div className="toast" data-tone={shown.failed ? "failed" : "succeeded"}>
          {shown.failed ? <CircleAlert /> : <CircleCheck />}
          <span>{shown.text}</span>
          <Button icon={X} label="Dismiss" onClick={() => show(undefined)} />
        </div>
      )}
    </div>
  );
}

/** A write that needs no dialog. What `act` returns, or its failure, is shown as a notice. */
export function useAction(act: () => Promise<string>) {
  return useMutation({
    mutationFn: act,
    onSuccess: (text) => toast(text),
    onError: (error) => toast(error.message, true),
    onSettled: () => void refreshLive(),
  });
}
