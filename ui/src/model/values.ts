// Between the text in a form's box and the value in the file.

import { isCollection, isMap, isScalar, isSeq, type Node, visit } from "yaml";
import { parseYaml, printYaml, scalarText } from "./yaml";

/** What some text means. Without a value or an error, it means that the field is left out. */
export interface Reading {
  value?: unknown;
  error?: string;
}

const numericKinds = ["integer", "number", "duration"];

/** Reads the box of a field of any kind but "any". */
export function readScalar(kind: string, text: string): Reading {
  if (text.trim() === "") return {};
  const isNumber = numericKinds.includes(kind) && /^-?\d+(\.\d+)?$/.test(text.trim());
  return { value: isNumber ? parseYaml(text).contents : text };
}

/** Reads the box of a field that takes any value: JSON or YAML, or else a text with expressions. */
export function readAny(text: string): Reading {
  if (text.trim() === "") return {};
  const structured = /^\s*(\{(?!\{)|["'[#]|- |[\w.-]+:(\s|$))/.test(text);
  const doc = parseYaml(text);
  if (!structured) {
    const literal = isScalar(doc.contents) && typeof doc.contents.value !== "string" && !doc.contents.comment;
    return { value: literal && doc.errors.length === 0 ? doc.contents : text };
  }
  let error = doc.errors[0]?.message.replace(/:\n[\s\S]*/, "");
  visit(doc, {
    Pair(_, { key }) {
      if (isCollection(key)) error = 'Put quotes around an expression here, as in total: "{{ amount }}"';
    },
    Alias() {
      error = "Put quotes around text that starts with *";
    },
  });
  return error ? { error } : { value: doc.contents ?? undefined };
}

/** The text that readAny reads as this node. */
export function showAny(node: Node | undefined): string {
  if (!node) return "";
  if (isScalar(node)) {
    const text = scalarText(node);
    if (typeof node.value !== "string") return node.source ?? text;
    return readAny(text).value === text ? text : JSON.stringify(text);
  }
  const doc = parseYaml("");
  doc.contents = Object.assign(node.clone(), { comment: undefined, anchor: undefined }) as Node;
  return printYaml(doc).trimEnd();
}

/** Says in words what kind of value a node is. */
export function describeValue(node: Node | undefined): string {
  if (isMap(node)) return "an object";
  if (isSeq(node)) return "a list";
  if (!isScalar(node)) return "";
  if (typeof node.value === "string") return /^\{\{.*\}\}$/s.test(node.value) ? "an expression" : "text";
  return ["number", "bigint"].includes(typeof node.value) ? "a number" : String(node.value);
}

export const isExpression = (text: string) => text.includes("{{") || text.trimStart().startsWith("$");
