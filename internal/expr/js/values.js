// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// Values cross between Go and JavaScript as JSON text.

const { parse, stringify, rawJSON } = JSON;

/**
 * Reads a value from the host. A large object comes as "@" and a list of its keys with a handle
 * each, and a field is fetched when it is first read.
 * @param {string} text
 * @returns {unknown}
 */
function decode(text) {
  if (text[0] !== "@") return parse(text);
  const object = {};
  for (const [key, handle] of parse(text.slice(1))) {
    let fetched = false;
    /** @type {unknown} */
    let value;
    /** @param {unknown} next */
    const set = (next) => {
      fetched = true;
      value = next;
    };
    const get = () => {
      if (!fetched) set(decode(host("part", handle)));
      return value;
    };
    Object.defineProperty(object, key, {
      get,
      set,
      enumerable: true,
      configurable: true,
    });
  }
  return object;
}

/** Writes a result for the host; undefined is the empty text. @param {unknown} result */
function encode(result) {
  if (typeof result === "function") throw "the result is a function; call it with ()";
  if (typeof result === "symbol") throw "the result is a symbol, which JSON cannot hold";
  return stringify(result, keepMeaning) ?? "";
}

/**
 * Converts or refuses what JSON.stringify would silently turn into null or {}.
 * @this {Record<string, unknown>}
 * @param {string} key
 * @param {unknown} value
 */
function keepMeaning(key, value) {
  if (typeof value === "bigint") return rawJSON(`${value}`);
  if (typeof value === "number" && !Number.isFinite(value)) refuse(key, `${value}, which JSON cannot hold`);
  if (typeof value !== "object") return value;
  if (value === null) {
    // Invalid dates and Luxon values have become null by now.
    const original = /** @type {{invalidReason?: string, invalidExplanation?: string} | null} */ (this[key]);
    if (original instanceof NativeDate) refuse(key, "an invalid Date");
    if (original?.invalidReason) refuse(key, `invalid: ${original.invalidExplanation ?? original.invalidReason}`);
  }
  if (value instanceof Promise) refuse(key, "a promise; only the main function of a code node is awaited");
  if (value instanceof Set) return [...value];
  if (value instanceof Map) return Object.fromEntries(value);
  return value;
}

/** @param {string} key @param {string} what */
function refuse(key, what) {
  throw `${key === "" ? "the result" : `${stringify(key)} in the result`} is ${what}`;
}

/** Keeps a thrown plain object from being reported as "[object Object]". @param {unknown} thrown */
function readable(thrown) {
  return typeof thrown !== "object" || thrown === null || thrown instanceof Error ? thrown : stringify(thrown);
}
