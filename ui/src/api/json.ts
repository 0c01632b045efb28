// JSON that keeps every digit. A number that a double would round is held as its own text.

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  return typeof value === "number" && source.length > 15 && source !== String(value) ? JSON.rawJSON(source) : value;
}

export function parseJson(text: string): unknown {
  // A reviver makes parsing several times slower, and few texts need one.
  return /[\d.]{16}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

/** Writes a value of a workflow's file, whose integers are BigInts. */
export const printJson = (value: unknown) =>
  JSON.stringify(value ?? null, (_, part) => (typeof part === "bigint" ? JSON.rawJSON(String(part)) : part));

/** A value of a workflow's file, as a request can carry it. */
export const asJson = (value: unknown) => parseJson(printJson(value));

/** Reads what someone typed into a box for JSON; an empty box is an empty object. */
export function readTypedJson(text: string): unknown {
  try {
    return parseJson(text.trim() || "{}");
  } catch (failure) {
    throw new Error(`This is not JSON: ${(failure as Error).message}. Write it like {"amount": 12}.`);
  }
}
