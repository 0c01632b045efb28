// The box in which a value is typed, with a line that says how the text was read.

import { javascript } from "@codemirror/lang-javascript";
import { EditorView } from "@codemirror/view";
import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { isCollection, isScalar } from "yaml";
import { api, ok } from "../api/client";
import { printJson } from "../api/json";
import { fixed } from "../api/queries";
import type { Field } from "../api/types";
import { useSettled } from "../components/hooks";
import { isBare } from "../model/specs";
import { couldBeData, describeValue, isExpression, type Notation, readAny, readScalar, showAny } from "../model/values";
import { scalarText } from "../model/yaml";
import { CodeBox, oneLine } from "./CodeBox";
import { endsInBraces, expressions } from "./completion";
import { nodeOf, type Slot, useForm, useValue } from "./form";
import { Preview } from "./Preview";
import { ReadAs } from "./ReadAs";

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

interface TextControlProps {
  slot: Slot;
  /** The box takes any value, also one written as YAML or JSON. */
  raw: boolean;
  invalid: boolean;
  describedBy: string;
}

export function TextControl({ slot, raw, invalid, describedBy }: TextControlProps) {
  const { field, path, label } = slot;
  const form = useForm();
  const { draft, readOnly, cursor } = form;
  const owner = nodeOf(form);
  const [section, ...fieldPath] = path.slice(form.root.length).map(String);
  const isComputable = section === "with" && !field.literal && field.format !== "code";
  const scope = isComputable ? form.scopeOf?.(fieldPath[0] ?? "") : undefined;
  const latest = useRef({ draft, scope });
  latest.current = { draft, scope };
  const view = useRef<EditorView>(null);
  const [node, set] = useValue(slot);
  // While the box has the focus it shows what was typed, not the tidied form of it.
  const [typed, setTyped] = useState<{ text: string; notation: Notation; error?: string }>();
  const { text, notation } =
    typed ?? (raw || isCollection(node) ? showAny(node) : { text: scalarText(node), notation: "text" as const });
  const isText = isScalar(node) && typeof node.value === "string";

  function read(next: string, as: Notation) {
    const { value, error } = raw ? readAny(next, as) : readScalar(field.kind, next);
    setTyped({ text: next, notation: as, error });
    set(value, path.join("."));
  }
  // Text that takes the place of all that was there is read afresh.
  const change = (next: string) => read(next, next[0] === text[0] || next.at(-1) === text.at(-1) ? notation : "auto");

  function insert(dataPath: string) {
    const box = view.current;
    if (!box?.dom.isConnected) return;
    const whole = box.state.doc.toString();
    const inCode = isBare(field, whole) || endsInBraces(whole.slice(0, box.state.selection.main.from));
    box.dispatch(box.state.replaceSelection(inCode ? dataPath : `{{ ${dataPath} }}`));
    box.focus();
  }

  const computed = scope?.item !== undefined && text !== "" && (text.includes("{{") || isBare(field, text));
  const isCode = field.format === "code";
  const tall = isCode || field.format === "multiline" || field.format === "html";
  return (
    <div className="control" data-marked={typed?.error && ""}>
      <CodeBox
        label={label}
        describedBy={describedBy}
        className={`${tall ? "tall" : ""} ${raw || isCode ? "mono" : ""}`}
        value={text}
        hint={hintFor(field)}
        readOnly={readOnly}
        onChange={change}
        viewRef={view}
        onFocus={() => {
          if (cursor) cursor.current = isComputable ? insert : null;
        }}
        onBlur={() => setTyped((now) => (now?.error ? now : undefined))}
        extensions={[
          EditorView.lineWrapping,
          tall || raw ? [] : oneLine,
          isCode ? javascript() : [],
          field.literal
            ? []
            : expressions(
                () => latest.current.draft,
                field.kind === "condition",
                () => latest.current.scope,
              ),
        ]}
      />
      {typed?.error && <small className="problem">{typed.error}. Until then, this is kept as text.</small>}
      {raw && text && !typed?.error && (isText ? couldBeData(text) : true) && (
        <ReadAs>
          {describeValue(node)}
          <button type="button" className="link" onClick={() => read(text, isText ? "yaml" : "text")}>
            {isText ? "Read as data" : "Keep as text"}
          </button>
        </ReadAs>
      )}
      {computed && owner && (
        <Preview node={owner} field={fieldPath} json={printJson(node?.toJS(draft.doc))} scope={scope} quiet={invalid} />
      )}
      {field.kind === "duration" && text.trim() && !isExpression(text) && (
        <DurationReading typed={text} unit={field.unit} />
      )}
    </div>
  );
}
