// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// Mends two of QuickJS's shortcomings.

/** No array with this many elements fits in a script's memory. */
const MAX_ARRAY_WALK = 1 << 24;

/** QuickJS cannot be interrupted while it walks the holes of an array such as `Array(4e9)`. */
function refuseEndlessWalks() {
  const walks = `concat copyWithin every filter flat flatMap forEach includes indexOf join lastIndexOf map reduce
    reduceRight reverse shift slice some sort splice unshift`;
  const { apply } = Reflect;
  for (const name of walks.split(/\s+/)) {
    const walk = Reflect.get(Array.prototype, name);
    define(
      Array.prototype,
      name,
      /** @this {unknown[] | undefined} @param {unknown[]} args */
      function (...args) {
        if (this && this.length > MAX_ARRAY_WALK) throw new RangeError("the array is too long for 128 MiB");
        return apply(walk, this, args);
      },
    );
  }
}

/** Luxon's `toHuman` needs lists of numbers with units, which this Intl lacks. @param {Luxon} luxon */
function mendToHuman(luxon) {
  define(
    luxon.Duration.prototype,
    "toHuman",
    /** @this {{toObject(): Record<string, number>}} @param {{showZeros?: boolean, maximumFractionDigits?: number}} options */
    function (options = {}) {
      return Object.entries(this.toObject())
        .filter(([, n]) => n !== 0 || options.showZeros !== false)
        .sort(([a], [b]) => DURATION_UNITS.indexOf(a) - DURATION_UNITS.indexOf(b))
        .map(([units, n]) => `${n.toLocaleString("en-US", options)} ${Math.abs(n) === 1 ? units.slice(0, -1) : units}`)
        .join(", ");
    },
  );
}

const DURATION_UNITS = ["years", "quarters", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds"];
