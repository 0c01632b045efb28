// The editor's keyboard, and its use of the clipboard.

import { useEffect, useEffectEvent } from "react";
import type { FlowNode } from "../model/draft";
import type { Commands } from "./useCommands";
import type { Editor } from "./useEditor";

const isTyping = ({ target }: Event) =>
  target instanceof Element && target.closest("input:not([type=checkbox]), textarea, .cm-editor") !== null;

/** Whether an event is for the canvas, and not for a text box, a dialog or a side panel. */
const onCanvas = (event: Event) =>
  !isTyping(event) && !document.querySelector("dialog[open], .shell[hidden], .panel:focus-within");

export function useKeys(editor: Editor, commands: Commands, open: (node: FlowNode) => void, save: () => void) {
  function actionFor(event: KeyboardEvent): (() => unknown) | undefined {
    const key = `${event.ctrlKey || event.metaKey ? "mod+" : ""}${event.key?.toLowerCase()}`;
    if (key === "mod+s") return save;
    if (isTyping(event) || event.altKey) return undefined;
    if (key === "mod+z") return event.shiftKey ? editor.redo : editor.undo;
    if (key === "mod+y") return editor.redo;
    if (!onCanvas(event)) return undefined;
    const focused = editor.nodes.find(({ id }) => id === (event.target as HTMLElement).dataset.id);
    return {
      enter: focused && (() => open(focused)),
      delete: commands.remove,
      backspace: commands.remove,
      "mod+a": commands.selectAll,
      "mod+d": commands.duplicate,
      "/": () => document.querySelector<HTMLElement>(".palette input")?.focus(),
    }[key];
  }

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });

  const onClipboard = useEffectEvent((event: ClipboardEvent) => {
    if (!onCanvas(event) || !event.clipboardData) return;
    if (event.type === "paste") commands.paste(event.clipboardData.getData("text/plain"));
    else if (commands.chosen.length > 0 && !getSelection()?.toString()) {
      event.preventDefault();
      event.clipboardData.setData("text/plain", commands.copy());
      if (event.type === "cut") commands.remove();
    }
  });

  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    document.addEventListener("keydown", (event) => onKey(event), { signal });
    for (const type of ["copy", "cut", "paste"] as const) {
      document.addEventListener(type, (event) => onClipboard(event), { signal });
    }
    return () => listening.abort();
  }, []);
}
