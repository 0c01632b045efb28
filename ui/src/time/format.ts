// Times and spans in words, in the viewer's own zone.

const units = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

/** A span in its two largest units, such as "2 d 4 h". */
export function formatSpan(ms: number): string {
  const first = units.findIndex(([, size]) => ms >= size);
  if (first < 0) return `${Math.max(0, Math.round(ms))} ms`;
  let rest = ms;
  return units
    .slice(first, first + 2)
    .flatMap(([name, size]) => {
      const count = Math.floor(rest / size);
      rest -= count * size;
      return count > 0 ? `${count.toLocaleString()} ${name}` : [];
    })
    .join(" ");
}

export function formatCountdown(ms: number): string {
  return ms <= 0 ? "due now" : `in ${formatSpan(Math.ceil(ms / 1000) * 1000)}`;
}

export const shortTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const longTime = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
export const viewerZone = shortTime.resolvedOptions().timeZone;

/** An instant as the value of a datetime-local input. */
export function toLocalInput(ms: number): string {
  return new Date(ms - new Date(ms).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
