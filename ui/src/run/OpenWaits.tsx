import { useState } from "react";
import { Button } from "../components/Button";
import type { Progress } from "./useRun";
import { WaitCard } from "./WaitCard";

const atFirst = 4;

export function OpenWaits({ progress: { waits, moreWaits } }: { progress: Progress }) {
  const [all, setAll] = useState(false);
  if (waits.length === 0) return null;
  // A scope only waits for the branches inside it, so what those wait for comes first.
  const ordered = waits.toSorted((a, b) => Number(b.canCancel) - Number(a.canCancel));
  return (
    <section className="waits" aria-label="Open waits">
      {(all ? ordered : ordered.slice(0, atFirst)).map((wait) => (
        <WaitCard key={wait.id} wait={wait} />
      ))}
      {!all && waits.length > atFirst && (
        <Button onClick={() => setAll(true)}>Show {waits.length - atFirst} more</Button>
      )}
      {all && moreWaits && <p className="muted">These are the first {waits.length} of its open waits.</p>}
    </section>
  );
}
