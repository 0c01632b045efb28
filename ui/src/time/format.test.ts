import { expect, test } from "vitest";
import { formatCountdown, formatSpan } from "./format";

test.each([
  [0, "0 ms"],
  [1500, "1 s"],
  [5_400_000, "1 h 30 min"],
  [172_830_000, "2 d"],
])("%d ms is %s", (ms, words) => expect(formatSpan(ms)).toBe(words));

test("a countdown reaches its end only at the deadline", () => {
  expect([1, 0, -5].map(formatCountdown)).toEqual(["in 1 s", "due now", "due now"]);
});
