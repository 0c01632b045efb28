import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { refreshLive, useCanWrite } from "../api/queries";
import { Button, type ButtonProps } from "./Button";
import { Notice } from "./states";
import { toast } from "./toasts";

interface DialogProps {
  title: ReactNode;
  onClose: () => void;
  wide?: boolean;
  /** Asked before the viewer closes it. */
  mayClose?: (dialog: HTMLDialogElement) => boolean;
  children: ReactNode;
}

const firstControl =
  ":is(form, [data-first]) :is(input, select, textarea, [contenteditable], .segments [aria-pressed=true])";

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, onClose, wide, mayClose = () => true, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog?.open) dialog?.showModal();
    (dialog?.querySelector<HTMLElement>(firstControl) ?? dialog)?.focus();
  }, []);
  return (
    <dialog
      ref={ref}
      className={wide ? "dialog wide nokey" : "dialog nokey"}
      aria-labelledby={titleId}
      tabIndex={-1}
      closedby={wide ? "any" : "closerequest"}
      onCancel={(event) => mayClose(event.currentTarget) || event.preventDefault()}
      onClose={(event) => event.target === ref.current && onClose()}
    >
      <header>
        <h2 id={titleId}>{title}</h2>
        <Button icon={X} label="Close" onClick={() => ref.current && mayClose(ref.current) && ref.current.close()} />
      </header>
      {children}
    </dialog>
  );
}

export interface AskProps {
  title: string;
  /** The words on the button that goes ahead. */
  confirm: string;
  danger?: boolean;
  /** Does it, given the form's values, and may say what came of it. A failure keeps the dialog open. */
  act: (value: (name: string) => string) => Promise<string | undefined>;
  children: ReactNode;
}

/** Asks for some values, or only whether to go ahead. */
export function Ask({ title, confirm, danger, act, children, onClose }: AskProps & { onClose: () => void }) {
  const form = useRef<HTMLFormElement>(null);
  const close = () => form.current?.closest("dialog")?.close();
  const { mutate, error, isPending } = useMutation({
    mutationFn: (values: FormData) => act((name) => String(values.get(name) ?? "")),
    onSuccess: (text) => {
      if (text) toast(text);
      close();
      void refreshLive();
    },
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        ref={form}
        className="dialog-body"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(new FormData(event.currentTarget));
        }}
      >
        {children}
        {error && <Notice tone="failed">{error.message}</Notice>}
        <footer>
          <Button onClick={close}>Back</Button>
          <Button type="submit" look={danger ? "danger" : "primary"} disabled={isPending}>
            {confirm}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

/** A button that asks before it writes. The read-only token does not see it. */
export function AskButton({ button, ...ask }: AskProps & { button: ButtonProps }) {
  const [open, setOpen] = useState(false);
  if (!useCanWrite()) return null;
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {open && <Ask {...ask} onClose={() => setOpen(false)} />}
    </>
  );
}
