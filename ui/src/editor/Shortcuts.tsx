import { Fragment } from "react";
import { Dialog } from "../components/Dialog";

const modifier = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

const shortcuts = {
  "/": "Search the nodes. Enter adds one, wired to the selected node.",
  Tab: "Go to the next node; Space selects it",
  Enter: "Open the node's form, which also has its wires",
  Arrows: "Move the selection",
  "Shift + drag": "Select several nodes",
  Delete: "Delete the selection",
  [`${modifier} + A`]: "Select all",
  [`${modifier} + C, X, V, D`]: "Copy, cut, paste, duplicate",
  [`${modifier} + Z`]: "Undo; with Shift, redo",
  [`${modifier} + S`]: "Save the draft now; it is also saved as you type",
};

export function Shortcuts({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="shortcuts">
        {Object.entries(shortcuts).map(([keys, effect]) => (
          <Fragment key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{effect}</dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
