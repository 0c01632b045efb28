// Dialogs that ask before they write. The shell shows them, so one stays when the row that opened it has gone.

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useId, useLayoutEffect, useRef, useSyncExternalStore } from "react";
import { useLocation } from "wouter";
import { refreshLive, useCan } from "../api/queries";
import type { Permission } from "../api/types";
import { Button, type ButtonProps } from "./Button";
import { Dialog } from "./Dialog";
import { OnceButton } from "./OnceButton";
import { Notice } from "./states";
import { toast } from "./toasts";

/** Thrown by an `act` whose values look like a slip. The dialog says why, and offers to go ahead anyway. */
export class Warning extends Error {}

/** A form's values by name. */
export type Values = (name: string) => string;

export interface AskProps {
  title: string;
  /** The words on the button that goes ahead. */
  confirm: string;
  danger?: boolean;
  /**
   * Does it, given the form's values, and may say what came of it. A failure keeps the dialog open.
   * `warned` is true when these values have been sent again after a Warning.
   */
  act: (value: Values, warned: boolean) => Promise<string | undefined>;
  children: ReactNode;
}

export function Ask({ title, confirm, danger, act, children, onClose }: AskProps & { onClose: () => void }) {
  const form = useRef<HTMLFormElement>(null);
  // A second Enter can come before the button has been disabled.
  const sending = useRef(false);
  const close = () => form.current?.closest("dialog")?.close();
  const { mutate, error, isPending, reset } = useMutation({
    mutationFn: ({ values, warned }: { values: FormData; warned: boolean }) =>
      act((name) => String(values.get(name) ?? ""), warned),
    onSuccess: (text) => {
      if (text) toast(text);
      close();
    },
    onSettled: () => {
      sending.current = false;
      void refreshLive();
    },
  });
  const warned = error instanceof Warning;
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        ref={form}
        className="dialog-body"
        onChange={() => warned && reset()}
        onSubmit={(event) => {
          event.preventDefault();
          if (sending.current) return;
          sending.current = true;
          mutate({ values: new FormData(event.currentTarget), warned });
        }}
      >
        {children}
        {error && <Notice tone={warned ? "waiting" : "failed"}>{error.message}</Notice>}
        <footer>
          <Button onClick={close}>Back</Button>
          <OnceButton type="submit" look={danger ? "danger" : "primary"} disabled={isPending}>
            {warned ? `${confirm} anyway` : confirm}
          </OnceButton>
        </footer>
      </form>
    </Dialog>
  );
}

let current: { owner: string; props: AskProps } | undefined;
const listeners = new Set<() => void>();

function show(next: typeof current) {
  current = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const ask = (props: AskProps) => show({ owner: props.title, props });

export function AskHost() {
  const shown = useSyncExternalStore(subscribe, () => current);
  const [path] = useLocation();
  // biome-ignore lint/correctness/useExhaustiveDependencies: a question does not follow to another page
  useEffect(() => () => show(undefined), [path]);
  return shown && <Ask key={shown.owner} {...shown.props} onClose={() => show(undefined)} />;
}

/** A button that asks before it writes. A role that lacks the permission does not see it. */
export function AskButton({ button, needs, ...props }: AskProps & { button: ButtonProps; needs: Permission }) {
  const owner = useId();
  useLayoutEffect(() => {
    if (current?.owner === owner) show({ owner, props });
  });
  return useCan(needs) && <Button {...button} onClick={() => show({ owner, props })} />;
}
