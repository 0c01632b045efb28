// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// An expression is compiled once, to a function that looks its names up in a scope object.
// Each evaluation has a scope of its own, which fetches values from the host as they are read.

const MAX_COMPILED = 1000;
const MAX_COMPILED_TEXT = 1 << 20;

/** @type {Map<string, (scope: object) => unknown>} */
const compiled = new Map();
let compiledText = 0;

/** The names that an item's field never takes. @type {Set<string | symbol>} */
let takenNames = new Set();

// Called by another name, eval runs its text in the global scope and not in this one.
// biome-ignore lint/security/noGlobalEval: running users' JavaScript is the purpose
const evalGlobally = eval;

/** @param {string} taken */
function prepareForExpressions(taken) {
  takenNames = new Set(taken.split(" "));
  refuseEndlessWalks();
  installDate();
  installIntl();
  lockDown();
}

/** @param {string} program */
function compile(program) {
  const known = compiled.get(program);
  if (known) return known;
  if (compiled.size >= MAX_COMPILED || compiledText > MAX_COMPILED_TEXT) {
    compiled.clear();
    compiledText = 0;
  }
  /** @type {(scope: object) => unknown} */
  const run = evalGlobally(program);
  compiled.set(program, run);
  compiledText += program.length;
  return run;
}

const nothing = Object.freeze(Object.create(null));
const ownNames = new Set(["item", "variables", "cache", "secrets", "$", "$run", "$loop", ...Object.keys(luxonNames)]);

/** @param {boolean} mayShareLuxon */
function newScope(mayShareLuxon) {
  /** @type {Map<string, unknown>} */
  const values = new Map();
  /** @type {Luxon | undefined} */
  let luxon;

  /** @type {(key: string, load: (key: string) => unknown) => unknown} */
  const once = (key, load) => {
    if (!values.has(key)) values.set(key, load(key));
    return values.get(key);
  };
  /** @param {string} name */
  const load = (name) => {
    if (name === "$")
      return (/** @type {unknown} */ node) => once(`$ ${node}`, () => decode(host("read", "$", `${node}`)));
    if (name === "secrets")
      return new Proxy(nothing, {
        get: (_, key) => decode(host("read", name, String(key))),
      });
    if (!Object.hasOwn(luxonNames, name)) return decode(host("read", name));
    luxon ??= openLuxon(mayShareLuxon);
    return luxonNames[name](luxon);
  };
  /** @returns {object} */
  const fields = () => {
    const item = once("item", load);
    return typeof item === "object" && item !== null && !Array.isArray(item) ? item : nothing;
  };

  return new Proxy(nothing, {
    has: (_, name) => ownNames.has(String(name)) || (!takenNames.has(name) && Object.hasOwn(fields(), name)),
    get(_, name) {
      if (typeof name !== "string") return undefined;
      return ownNames.has(name) ? once(name, load) : Reflect.get(fields(), name);
    },
  });
}

/**
 * @param {number} now
 * @param {string} zone
 * @param {string} program
 * @param {boolean} asCondition
 * @param {boolean} mayShareLuxon
 */
function evaluate(now, zone, program, asCondition, mayShareLuxon) {
  clock.now = now;
  clock.zone = zone;
  try {
    const result = compile(program)(newScope(mayShareLuxon));
    return encode(asCondition && !(result instanceof Promise) ? Boolean(result) : result);
  } catch (thrown) {
    throw readable(thrown);
  }
}
