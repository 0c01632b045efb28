import { type KeyboardEvent, memo, useState } from "react";
import type { Spec } from "../api/types";
import { NodeIcon } from "../canvas/NodeIcon";
import { SearchBox } from "../components/inputs";
import { searchSpecs } from "../model/search";

/** The kind of data that a drag from the palette carries: a node's type. */
export const draggedType = "application/x-bide-node";

/** The arrow keys go through the list, which is a single stop for Tab. */
function step(event: KeyboardEvent<HTMLElement>) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  stops[stops.indexOf(event.target as HTMLElement) + by]?.focus();
}

export const Palette = memo(({ specs, onAdd }: { specs: Spec[]; onAdd: (spec: Spec) => void }) => {
  const [text, setText] = useState("");
  const found = searchSpecs(specs, text);
  return (
    <section className="palette" aria-label="Node types" onKeyDown={step}>
      <SearchBox
        label="Search nodes"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== "Enter" || !text.trim() || !found[0]) return;
          onAdd(found[0]);
          setText("");
        }}
      />
      <div className="scrolls" tabIndex={-1}>
        {[...Map.groupBy(found, (spec) => spec.group ?? "Other")].map(([group, members]) => (
          <div key={group}>
            <h3>{group}</h3>
            {members.map((spec) => (
              <button
                key={spec.type}
                type="button"
                aria-label={`Add ${spec.type}`}
                title={spec.summary}
                tabIndex={-1}
                draggable
                onDragStart={(event) => event.dataTransfer.setData(draggedType, spec.type)}
                onClick={() => onAdd(spec)}
              >
                <NodeIcon type={spec.type} group={spec.group} />
                <span>
                  {spec.type}
                  {text && <small>{spec.summary}</small>}
                </span>
              </button>
            ))}
          </div>
        ))}
        {found.length === 0 && <p className="card-note">No node matches.</p>}
      </div>
    </section>
  );
});
