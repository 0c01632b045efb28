import { expect, test } from "vitest";
import { readTypedJson } from "./json";

test("an empty box is an empty object", () => {
  expect(readTypedJson(" \n")).toEqual({});
});

test("text that is not JSON is refused with an example", () => {
  expect(() => readTypedJson("amount: 12")).toThrow('Write it like {"amount": 12}');
});
