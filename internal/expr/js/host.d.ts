// The scripts in this folder are joined into one strict function whose argument is `host`.
// They share that function's scope, which users' code cannot see.

/** A value of the evaluation's environment, encoded as `decode` expects. Throws if there is none. */
declare function host(op: "read", name: string, argument?: string): string;
/** One field of an object that was handed over in parts. */
declare function host(op: "part", handle: number): string;
/** The zone's offset from UTC at an instant, both in milliseconds. */
declare function host(op: "offset", instant: number): number;
/** Installs Intl; hands Luxon to `receiveLuxon`; runs promise jobs until none is left. */
declare function host(op: "intl" | "luxon" | "drain"): undefined;

/** The part of Luxon that these scripts touch. */
interface Luxon {
  DateTime: { now(): unknown };
  Duration: { prototype: object };
  IANAZone: new (name: string) => { offset(instant: number): number };
  Settings: {
    defaultZone: unknown;
    defaultLocale: string;
    resetCaches(): void;
  };
}

interface JSON {
  rawJSON(text: string): unknown;
}
