// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// What both expressions and code nodes have beyond the language. It is installed once, before the VM's snapshot is taken.

function installGlobals() {
  refuseEndlessWalks();
  installDate();
  installIntl({ call: host.intl, zone: () => clock.zone, now: () => clock.now });
  installJSON();
  // The engine's own would give the same numbers after each reset.
  define(Math, "random", () => host.random() / 2 ** 53);

  const crypto = { randomUUID: () => host.uuid() };
  const $env = readOnDemand("$env");
  const globals = {
    atob,
    btoa,
    crypto,
    structuredClone,
    TextDecoder,
    TextEncoder,
    URL,
    URLSearchParams,
    $env,
    $hash,
    $hmac,
    $html,
  };
  for (const [name, value] of Object.entries(globals)) define(globalThis, name, value);
  for (const [name, pick] of Object.entries(luxonNames)) defineLazily(globalThis, name, () => pick(openLuxon()));
  // The engine makes a built-in function when it is first read. Every evaluation reads these.
  void [Array.isArray, Object.hasOwn, Reflect.get, Array[Symbol.species], Object[Symbol.hasInstance]];
}

const nothing = Object.freeze(Object.create(null));

/** An object whose members the host gives one by one, and which cannot be listed. @param {"$env" | "secrets"} name */
function readOnDemand(name) {
  return new Proxy(nothing, {
    get: (_, key) => decode(host.read(name, String(key))),
    has: (_, key) => name === "$env" && host.read(name, String(key)).value !== undefined,
    ownKeys() {
      throw new TypeError(`${name} cannot be listed; read one entry with ${name}.NAME`);
    },
  });
}
