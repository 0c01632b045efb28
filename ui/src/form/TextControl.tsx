// The box in which a value is typed, with a line that says how the text was read.

import { javascript } from "@codemirror/lang-javascript";
import { EditorView } from "@codemirror/view";
import { useQuery } from "@tanstack/react-query";
import { CornerDownRight } from "lucide-react";
import { useRef, useState } from "react";
import { isCollection } from "yaml";
import { api, ok } from "../api/client";
import { fixed } from "../api/queries";
import type { Field } from "../api/types";
import { useSettled } from "../components/inputs";
import { describeValue, isExpression, readAny, readScalar, showAny } from "../model/values";
import { scalarText } from "../model/yaml";
import { CodeBox, oneLine } from "./CodeBox";
import { expressions } from "./completion";
import { type Slot, useForm, useValue } from "./form";

function ReadAs({ children }: { children: string }) {
  return (
    <small className="reading">
      <CornerDownRight /> {children}
    </small>
  );
}

/** The server reads the text, so that the answer is the one that a run will get. */
function DurationReading({ typed, unit }: { typed: string; unit?: string }) {
  const text = useSettled(typed, 120);
  const query = { text, unit: unit === "ms" ? ("ms" as const) : undefined };
  const { data } = useQuery({
    queryKey: ["duration", query],
    queryFn: () => ok(api.GET("/durations", { params: { query } })),
    ...fixed,
  });
  return data && <ReadAs>{data.text}</ReadAs>;
}

function hintFor({ default: fallback, kind, format, unit }: Field): string | undefined {
  if (typeof fallback === "number" && fallback > 0 && unit) return `${fallback} ${unit}`;
  if (fallback !== undefined) return typeof fallback === "string" ? fallback : JSON.stringify(fallback);
  if (format === "timezone") return "e.g. Europe/Lisbon";
  return { time: "e.g. 2027-01-04 09:00", condition: "e.g. {{ amount > 100 }}" }[kind];
}

/** With `raw`, the box takes any value, written as YAML or JSON. */
export function TextControl({ slot, raw, describedBy }: { slot: Slot; raw: boolean; describedBy: string }) {
  const { field, path, label } = slot;
  const { draft, readOnly } = useForm();
  const latest = useRef(draft);
  latest.current = draft;
  const [node, set] = useValue(slot);
  // While the box has the focus it shows what was typed, not the tidied form of it.
  const [typed, setTyped] = useState<{ text: string; error?: string }>();
  const text = typed?.text ?? (raw || isCollection(node) ? showAny(node) : scalarText(node));

  function change(next: string) {
    const { value, error } = raw ? readAny(next) : readScalar(field.kind, next);
    setTyped({ text: next, error });
    if (!error) set(value, path.join("."));
  }

  const isCode = field.format === "code";
  const tall = isCode || field.format === "multiline" || field.format === "html";
  return (
    <div className="control" data-unread={typed?.error && ""}>
      <CodeBox
        label={label}
        describedBy={describedBy}
        className={`${tall ? "tall" : ""} ${raw || isCode ? "mono" : ""}`}
        value={text}
        hint={hintFor(field)}
        readOnly={readOnly}
        onChange={change}
        onBlur={() => setTyped((now) => (now?.error ? now : undefined))}
        extensions={[
          EditorView.lineWrapping,
          tall || raw ? [] : oneLine,
          isCode ? javascript() : [],
          field.literal ? [] : expressions(() => latest.current, field.kind === "condition"),
        ]}
      />
      {typed?.error && <small className="problem">{typed.error}</small>}
      {raw && text && !typed?.error && <ReadAs>{describeValue(node)}</ReadAs>}
      {field.kind === "duration" && text.trim() && !isExpression(text) && (
        <DurationReading typed={text} unit={field.unit} />
      )}
    </div>
  );
}
