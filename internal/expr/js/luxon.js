// @ts-check
// biome-ignore-all lint/correctness/noUnusedVariables: the scripts share one scope

// Luxon keeps settings, caches and shared objects that cannot be frozen, so an evaluation gets a copy
// of its own, unless it is known to do nothing but call Luxon's public methods.

/** @type {(() => Luxon) | undefined} */
let makeLuxon;
/** @type {Luxon | undefined} */
let sharedLuxon;

/** @param {() => Luxon} make */
function receiveLuxon(make) {
  makeLuxon = make;
}

function newLuxon() {
  if (!makeLuxon) host("luxon");
  const luxon = /** @type {() => Luxon} */ (makeLuxon)();
  mendToHuman(luxon);
  return luxon;
}

/** Luxon, set to the evaluation's zone. @param {boolean} mayShare */
function openLuxon(mayShare) {
  if (mayShare) sharedLuxon ??= newLuxon();
  const luxon = (mayShare && sharedLuxon) || newLuxon();
  // One cache holds a guess at the zone's offset, made from an earlier evaluation's clock.
  luxon.Settings.resetCaches();
  luxon.Settings.defaultLocale = "en-US";
  luxon.Settings.defaultZone = "utc";
  if (clock.zone !== "UTC") {
    const zone = new luxon.IANAZone(clock.zone);
    // Luxon's own way to an offset is to format a date and parse the text.
    zone.offset = (instant) => offsetAt(instant) / 60_000;
    luxon.Settings.defaultZone = zone;
  }
  return luxon;
}

/** @type {Record<string, (luxon: Luxon) => unknown>} */
const luxonNames = {
  $now: (luxon) => luxon.DateTime.now(),
  DateTime: (luxon) => luxon.DateTime,
  Duration: (luxon) => luxon.Duration,
};
