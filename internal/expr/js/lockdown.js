// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// Expressions take turns in one VM, so all that they can reach in common is frozen.

function lockDown() {
  // These would run one evaluation's code, or show its garbage, during another.
  Reflect.deleteProperty(globalThis, "FinalizationRegistry");
  Reflect.deleteProperty(globalThis, "WeakRef");

  const reachable = new Set([globalThis, ...hiddenIntrinsics()]);
  const errors = Object.getOwnPropertyNames(globalThis).filter((name) => name.endsWith("Error"));
  for (const name of ["Object", "Function", ...errors]) {
    for (const value of allowOverrides(Reflect.get(globalThis, name).prototype)) reachable.add(value);
  }

  // A Set's iterator also visits what is added on the way.
  for (const object of reachable) {
    if (Object(object) !== object) continue;
    Object.freeze(object);
    reachable.add(Object.getPrototypeOf(object));
    for (const key of Reflect.ownKeys(/** @type {object} */ (object))) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(object, key) ?? {};
      reachable.add(value).add(get).add(set);
    }
  }
}

/** Samples of the objects whose prototypes no global leads to. @returns {unknown[]} */
function hiddenIntrinsics() {
  const iterators = Reflect.get(globalThis, "Iterator");
  return [
    function* () {},
    async () => {},
    async function* () {},
    [].values(),
    new Map().values(),
    new Set().values(),
    ""[Symbol.iterator](),
    "".matchAll(/./g),
    iterators.from([]).drop(0),
    iterators.from({ next() {} }),
    iterators.concat(),
  ];
}

/**
 * A frozen property also forbids assigning that name on every object that inherits it, which would
 * break `error.name = "x"`. An accessor does not.
 * @param {object} proto
 * @returns {unknown[]} the values now hidden behind accessors, which must still be frozen
 */
function allowOverrides(proto) {
  const hidden = [];
  for (const key of Object.getOwnPropertyNames(proto)) {
    const { value, writable } = Object.getOwnPropertyDescriptor(proto, key) ?? {};
    if (!writable) continue;
    hidden.push(value);
    Object.defineProperty(proto, key, {
      get: () => value,
      set(own) {
        Object.defineProperty(this, key, {
          value: own,
          writable: true,
          enumerable: true,
          configurable: true,
        });
      },
    });
  }
  return hidden;
}
