// Writes a test as a file for `bide test`, which expects what has come of it.

import { isPair, isSeq, visit } from "yaml";
import type { Played, TestRun } from "../../api/types";
import { parseYaml, printYaml, scalarText } from "../../model/yaml";
import { nameIn, type Scenario } from "./script";

function expectations({ run, number, steps, waits }: TestRun, played: Played, tested: string): object[] {
  const name = (node: string) => nameIn(tested, run.workflow, node);
  const which = played.runCount > 1 ? { run: number } : {};
  const output = JSON.stringify(run.output);
  // Ids and links are new in each play.
  const repeats = !output.includes("bide.test") && !played.runs.some((other) => output.includes(other.run.id));
  const ending = {
    ...(run.workflow !== tested && { workflow: run.workflow }),
    ...which,
    status: run.status,
    ...(run.error && { error: { code: run.error.code } }),
    ...(run.status === "succeeded" && repeats && run.output !== null && output.length < 2000 && { output: run.output }),
  };
  const whole = !steps.some(({ skipped }) => skipped);
  const ways = Map.groupBy(steps, ({ node, output }) => JSON.stringify([node, output]));
  return [
    ...[...ways.values()].flatMap(([first, ...more]) =>
      first ? { step: name(first.node), by: first.output, ...which, ...(whole && { count: 1 + more.length }) } : [],
    ),
    ...[...new Set(waits.map(({ node }) => node))].map((node) => ({ wait: name(node), ...which })),
    ending,
  ];
}

export function scenarioFile(tested: string, title: string, scenario: Scenario, played: Played): string {
  const { script, replies, state = {}, ...setting } = scenario;
  const named = [
    ...played.runs.map(({ run }) => run.workflow),
    ...played.calls.flatMap(({ node }) => /^([\w-]+)\//.exec(node)?.[1] ?? []),
  ];
  const load = [...new Set(named)].filter((name) => name !== tested).map((name) => `${name}.yaml`);
  const called = Object.entries(replies).filter(
    ([node]) => !node.includes("/") || named.includes(node.split("/")[0] ?? ""),
  );
  const unlessEmpty = (value: object) => (Object.keys(value).length > 0 ? value : undefined);
  const file = {
    load: unlessEmpty(load),
    scenarios: [
      {
        name: title,
        ...setting,
        schedules: false,
        secrets: unlessEmpty(played.secrets),
        env: unlessEmpty(played.env),
        state: unlessEmpty(state),
        queues: unlessEmpty(played.queues),
        replies: unlessEmpty(Object.fromEntries(called)),
        script: [...script, { expect: played.runs.flatMap((run) => expectations(run, played, tested)) }],
      },
    ],
  };
  // By way of JSON, which keeps the digits of long numbers.
  const doc = parseYaml(JSON.stringify(file));
  visit(doc, {
    Scalar(_, scalar) {
      if (typeof scalar.value === "string") Object.assign(scalar, { type: undefined, source: undefined });
    },
    Collection(_, collection, path) {
      // Each entry, reply and expectation takes one line.
      const keys = path.filter(isPair).map(({ key }) => scalarText(key));
      const isList = keys.length === 3 && isSeq(collection);
      collection.flow = keys.length >= 3 && !isList;
    },
  });
  return printYaml(doc);
}
