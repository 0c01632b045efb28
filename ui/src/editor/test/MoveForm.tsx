import { type ReactNode, useState } from "react";
import type { Values } from "../../components/Ask";
import { Notice } from "../../components/states";

/** The inputs and buttons of one card. The button that was pressed counts as a value. What `act` throws is shown under them. */
export function MoveForm({
  act,
  busy,
  children,
}: {
  act: (value: Values) => void;
  busy: boolean;
  children: ReactNode;
}) {
  const [error, setError] = useState<Error>();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const values = new FormData(event.currentTarget, event.nativeEvent.submitter);
        try {
          act((name) => String(values.get(name) ?? ""));
          setError(undefined);
        } catch (failure) {
          setError(failure as Error);
        }
      }}
    >
      <fieldset className="stack" disabled={busy}>
        {children}
        {error && <Notice tone="failed">{error.message}</Notice>}
      </fieldset>
    </form>
  );
}
