import { useState } from "react";

interface NameInputProps {
  label: string;
  value: string;
  /** The names of the others. */
  taken: string[];
  onChange: (name: string) => void;
}

/** A name that has to differ from its neighbours'. One that does not stays in the box, and out of the draft. */
export function NameInput({ label, value, taken, onChange }: NameInputProps) {
  const [typed, setTyped] = useState<string>();
  const fault = (name: string) => (name === "" ? "A name is needed" : taken.includes(name) && "This name is taken");
  const problem = typed !== undefined && fault(typed.trim());
  return (
    <div className="control" data-unread={problem ? "" : undefined}>
      <input
        aria-label={label}
        aria-invalid={Boolean(problem)}
        spellCheck={false}
        value={typed ?? value}
        onChange={({ target }) => {
          setTyped(target.value);
          if (!fault(target.value.trim())) onChange(target.value.trim());
        }}
        onBlur={() => problem || setTyped(undefined)}
      />
      {problem && <small className="problem">{problem}</small>}
    </div>
  );
}
