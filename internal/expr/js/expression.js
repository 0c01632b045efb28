// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// An expression is a function that looks its names up in a scope object, which fetches values from the
// host as they are read. A name that the scope lacks is a global.

/** Text that is joined into HTML as it is. Anything that is made from it is ordinary text again. */
class TrustedHTML extends String {}

/** @param {unknown} text */
function $html(text) {
  if (text === undefined || text === null) return text;
  if (typeof text === "object" && !(text instanceof String))
    throw new TypeError("$html takes text; join a list with .join('')");
  return new TrustedHTML(text);
}

/** @type {Map<unknown, unknown>} */
const outputs = new Map();

/** @param {unknown} node */
function outputOf(node) {
  if (!outputs.has(node)) outputs.set(node, decode(host.read("$", `${node}`)));
  return outputs.get(node);
}

function readRun() {
  const run = /** @type {object} */ (decode(host.read("$run")));
  // The input may be large, so it is not part of a copy of $run.
  defineLazily(run, "input", () => decode(host.read("$run.input")));
  return run;
}

/**
 * Has the names that only expressions have, and the item's fields that have been asked for. The others are left to
 * its prototype, a proxy, which takes several times as long.
 * @type {Record<string, unknown>}
 */
const scope = Object.create(new Proxy(nothing, { has: (_, name) => addField(String(name)) }), {
  [Symbol.unscopables]: { value: undefined },
  $: { value: outputOf },
  secrets: { value: readOnDemand("secrets") },
});

const { defineProperty } = Object;

/** @param {string} name @param {() => unknown} load */
function addReadOnly(name, load) {
  defineLazily(scope, name, load);
  defineProperty(scope, name, { set: undefined });
}

for (const name of ["item", "variables", "cache", "$loop"]) addReadOnly(name, () => decode(host.read(name)));
addReadOnly("$run", readRun);

/** Says whether a name is one of the item's fields. @param {string} name */
function addField(name) {
  if (host.isTaken(name)) return false;
  const item = /** @type {Record<string, unknown>} */ (scope.item);
  if (typeof item !== "object" || item === null || Array.isArray(item)) return false;
  if (!Object.hasOwn(item, name) && (name !== "base64" || item.base64 === undefined)) return false;
  defineProperty(scope, name, /** @type {object} */ ({ __proto__: null, get: () => item[name] }));
  return true;
}

/** @param {boolean} asCondition */
function evaluate(asCondition) {
  try {
    const result = host.program()?.(scope);
    if (result instanceof TrustedHTML) host.markHTML();
    return encode(asCondition && !(result instanceof Promise) ? Boolean(result) : result);
  } catch (thrown) {
    throw readable(thrown);
  }
}
