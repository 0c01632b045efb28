// Plain form controls, for filters and dialogs.

import { Search } from "lucide-react";
import { type ComponentProps, useId } from "react";

export function Input({ label, hint, ...rest }: ComponentProps<"input"> & { label: string; hint?: string }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <input id={id} autoComplete="off" spellCheck={false} aria-describedby={`${id}hint`} {...rest} />
      <small id={`${id}hint`}>{hint}</small>
    </div>
  );
}

export function JsonInput({ label, ...rest }: ComponentProps<"textarea"> & { label: string }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <textarea id={id} className="mono" rows={4} placeholder="{}" spellCheck={false} {...rest} />
    </div>
  );
}

export function Select({
  label,
  options,
  ...rest
}: ComponentProps<"select"> & { label: string; options: Record<string, string> }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} {...rest}>
        {Object.entries(options).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

/** The words of a list that was typed with commas or spaces. */
export const wordsOf = (text: string) => text.split(/[\s,]+/).filter(Boolean);

export function SearchBox({ label, ...rest }: ComponentProps<"input"> & { label: string }) {
  return (
    <label className="search">
      <Search />
      <input type="search" aria-label={label} placeholder={label} spellCheck={false} {...rest} />
    </label>
  );
}

interface FilterProps {
  label: string;
  /** What choosing nothing is called. */
  all: string;
  options: string[];
  value: string;
  onChange: (value: string) => void;
}

export function Filter({ label, all, options, value, onChange }: FilterProps) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      <option value="">{all}</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

interface SegmentsProps<T> {
  label: string;
  options: { value: T; label: string; count?: number }[];
  value: T;
  onChange: (value: T) => void;
}

export function Segments<T extends string>({ label, options, value, onChange }: SegmentsProps<T>) {
  return (
    <fieldset className="segments" aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
        >
          {option.label}
          {option.count !== undefined && <span className="faint">{option.count.toLocaleString()}</span>}
        </button>
      ))}
    </fieldset>
  );
}
