import { structuredPatch } from "diff";
import { useMemo } from "react";

/** The lines in which two texts differ, with a few around them. */
export function Diff({ from, to }: { from: string; to: string }) {
  const hunks = useMemo(() => structuredPatch("", "", from, to, "", "", { stripTrailingCr: true }).hunks, [from, to]);
  return (
    <div className="diff scrolls">
      {hunks.length === 0 && <p className="card-note">They are the same.</p>}
      {hunks.map(({ oldStart, newStart, lines }) => (
        <pre key={oldStart}>
          <span className="diff-place">Line {newStart}</span>
          {lines
            .filter((line) => !line.startsWith("\\"))
            .map((line, i) => {
              const Line = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "span";
              // biome-ignore lint/suspicious/noArrayIndexKey: a line is known only by its place
              return <Line key={i}>{`${line[0]} ${line.slice(1)}`}</Line>;
            })}
        </pre>
      ))}
    </div>
  );
}
