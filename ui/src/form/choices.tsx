// Controls for a value that is picked, not typed.

import { Ban } from "lucide-react";
import { Segments } from "../components/inputs";
import { labelOf } from "../model/specs";
import { scalarText } from "../model/yaml";
import { type Slot, useForm, useValue } from "./form";

export function Switch({ slot }: { slot: Slot }) {
  const [node, set] = useValue(slot);
  const usual = slot.field.default === true;
  const on = node ? node.toJSON() === true : usual;
  return (
    <input
      type="checkbox"
      role="switch"
      aria-label={slot.label}
      aria-checked={on}
      checked={on}
      onChange={() => set(on === usual || slot.field.required ? !on : undefined)}
    />
  );
}

/** One of a field's values, or the name of a node of the type that the field asks for. */
export function Choice({ slot }: { slot: Slot }) {
  const { field, label } = slot;
  const { draft } = useForm();
  const [node, set] = useValue(slot);
  const values =
    field.enum ?? draft.nodes.filter(({ type }) => !field.names || type === field.names).map(({ name }) => name);
  const written = scalarText(node);
  const value = field.enum?.find((known) => known.toLowerCase() === written.toLowerCase()) ?? written;
  const fallback = String(field.default ?? "");
  const caption = (one: string) => (field.enum ? labelOf(one) : one);

  if (field.literal && field.enum && values.join("").length <= 24) {
    const options = values.map((one) => ({ value: one, label: caption(one) }));
    return <Segments label={label} options={options} value={value || fallback} onChange={(one) => set(one)} />;
  }
  return (
    <select aria-label={label} value={value} onChange={(event) => set(event.target.value || undefined)}>
      <option value="">{fallback ? `${caption(fallback)} (default)` : "Not set"}</option>
      {[...new Set([...values, value])].filter(Boolean).map((one) => (
        <option key={one} value={one}>
          {caption(one)}
        </option>
      ))}
    </select>
  );
}

const colours = {
  Red: "#d64545",
  Orange: "#d97a16",
  Green: "#25955b",
  Teal: "#128f9b",
  Blue: "#2f74e0",
  Violet: "#8154e0",
  Pink: "#cc4591",
  Grey: "#6b7385",
};

export function Colour({ slot }: { slot: Slot }) {
  const [node, set] = useValue(slot);
  const value = scalarText(node);
  const own = value && !Object.values(colours).includes(value) ? { [value]: value } : {};
  return (
    <fieldset className="swatches" aria-label={slot.label}>
      <button type="button" aria-label="No colour" aria-pressed={!value} onClick={() => set(undefined)}>
        <Ban />
      </button>
      {Object.entries({ ...colours, ...own }).map(([name, colour]) => (
        <button
          key={name}
          type="button"
          aria-label={name}
          title={name}
          aria-pressed={value === colour}
          style={{ backgroundColor: colour }}
          onClick={() => set(colour)}
        />
      ))}
    </fieldset>
  );
}
