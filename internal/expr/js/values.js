// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// Values cross between Go and JavaScript as JSON. Integers beyond 2^53 are BigInts here.

const { parse, stringify, rawJSON, isRawJSON } = JSON;
const isFiniteNumber = Number.isFinite;

/** Set once the script has got a number with more digits than a double holds. */
let hasRoundedNumbers = false;

/** Reads a value from the host. @param {Parcel} parcel @returns {unknown} */
function decode(parcel) {
  if (parcel.holdsRounded) hasRoundedNumbers = true;
  if (parcel.holdsFiles) allowReadingFiles();
  if (parcel.parts) return fetchedOnDemand(parcel.parts);
  return parcel.value;
}

/** @param {[string, number][]} parts */
function fetchedOnDemand(parts) {
  const object = {};
  for (const [key, handle] of parts) defineLazily(object, key, () => decode(host.part(handle)), true);
  return object;
}

/**
 * Defines a property whose value is loaded when it is first read.
 * @type {(target: object, key: string, load: () => unknown, enumerable?: boolean) => void}
 */
const defineLazily = (target, key, load, enumerable = false) => {
  let loaded = false;
  /** @type {unknown} */
  let value;
  /** @param {unknown} next */
  const set = (next) => {
    loaded = true;
    value = next;
  };
  const get = () => {
    if (!loaded) set(load());
    return value;
  };
  Object.defineProperty(target, key, { get, set, enumerable, configurable: true });
};

/** Makes JSON.parse and JSON.stringify treat numbers as an item's are treated. */
function installJSON() {
  define(
    BigInt.prototype,
    "toJSON",
    /** @this {bigint} */
    function () {
      return rawJSON(`${this}`);
    },
  );
  define(JSON, "parse", parseExactly);
  define(JSON, "stringify", stringifyExactly);
}

/** @param {unknown} input @param {unknown} [reviver] */
function parseExactly(input, reviver) {
  const text = `${input}`;
  // The engine's parser finds and words any fault, but rounds large integers.
  parse(text);
  const value = decode(host.parse(text));
  if (typeof reviver !== "function") return value;
  return parse(text, function (key, value, /** @type {{source?: string}} */ context = {}) {
    const digits =
      typeof value === "number" && /^-?\d{16,}$/.test(context.source ?? "") ? BigInt(`${context.source}`) : 0n;
    return reviver.call(this, key, digits > 2n ** 53n || digits < -(2n ** 53n) ? digits : value, context);
  });
}

/** @param {unknown} value @param {any} [replacer] @param {string | number} [space] */
function stringifyExactly(value, replacer, space) {
  const text = stringify(value, typeof replacer === "function" ? seeingBigInts(replacer) : replacer, space);
  if (!hasRoundedNumbers || text === undefined) return text;
  // A number such as 1e400 has become an infinity, and would now become null.
  if (typeof replacer !== "function") stringify(value, refuseInfinity);
  return host.restoreDigits(text);
}

/** @param {string} key @param {unknown} value */
function refuseInfinity(key, value) {
  if (value === Infinity || value === -Infinity) throw new RangeError(`${stringify(key)} is too large for JavaScript`);
  return value;
}

/** Gives a replacer the BigInts themselves, and not what their toJSON makes. @param {Function} replacer */
function seeingBigInts(replacer) {
  /** @this {Record<string, unknown>} @param {string} key @param {unknown} value */
  return function (key, value) {
    const replaced = replacer.call(this, key, isRawJSON(value) ? this[key] : value);
    return typeof replaced === "bigint" ? rawJSON(`${replaced}`) : replaced;
  };
}

/** Writes a result for the host; undefined is the empty text. @param {unknown} result */
function encode(result) {
  if (typeof result === "boolean" || isFiniteNumber(result)) return `${result}`;
  if (typeof result === "string") return stringify(result);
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
  if (value instanceof URLSearchParams) return `${value}`;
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
