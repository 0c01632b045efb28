// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// A code node has a VM to itself, so nothing is frozen.

function prepareForCode() {
  refuseEndlessWalks();
  installDate();
  installIntlOnDemand();
  /** @type {Luxon | undefined} */
  let luxon;
  for (const [name, pick] of Object.entries(luxonNames)) {
    lazyGlobal(name, () => {
      luxon ??= openLuxon(false);
      return pick(luxon);
    });
  }
  // A forgotten debugging line should not fail a run.
  const ignore = () => {};
  define(globalThis, "console", {
    log: ignore,
    info: ignore,
    warn: ignore,
    error: ignore,
    debug: ignore,
  });
}

/**
 * @param {number} now
 * @param {string} zone
 * @param {string} source
 */
function runCode(now, zone, source) {
  clock.now = now;
  clock.zone = zone;
  /** @type {() => string} */
  let outcome = () => {
    throw "main returned a promise that never settles";
  };
  const start = async () => {
    try {
      const inputs = decode(host("read", "item"));
      const main = evalGlobally(`${source}\n;typeof main === "function" ? main : undefined`);
      if (!main) throw "main is not a function";
      const text = encode(await main(inputs));
      outcome = () => text;
    } catch (thrown) {
      outcome = () => {
        throw readable(thrown);
      };
    }
  };
  start();
  host("drain");
  return outcome();
}
