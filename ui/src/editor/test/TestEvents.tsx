// What can happen to a test from outside, whatever it waits for.

import { FastForward, Plus, Radio } from "lucide-react";
import { api, ok } from "../../api/client";
import { readTypedJson } from "../../api/json";
import { AskButton, type Values } from "../../components/Ask";
import { Input, JsonInput } from "../../components/inputs";
import type { Entry } from "./script";
import type { Test } from "./useTest";

export function TestEvents({ test }: { test: Test }) {
  const button = { look: "quiet", disabled: test.busy } as const;
  const adding = (entryOf: (value: Values) => Entry | Promise<Entry>) => async (value: Values) =>
    void test.move({ entry: await entryOf(value) });
  return (
    <div className="row wrap test-events">
      <AskButton
        needs="edit"
        button={{ ...button, icon: FastForward, children: "Let time pass" }}
        title="Let time pass in the test"
        confirm="Move the clock"
        act={adding(async (value) => ({
          advance: (await ok(api.GET("/durations", { params: { query: { text: value("span") } } }))).text,
        }))}
      >
        <Input label="How long" name="span" required placeholder="e.g. 3 days" />
      </AskButton>
      <AskButton
        needs="edit"
        button={{ ...button, icon: Radio, children: "Signal" }}
        title="Send a signal in the test"
        confirm="Send"
        act={adding((value) => ({ signal: { eventKey: value("key"), payload: readTypedJson(value("payload")) } }))}
      >
        <Input label="Event key" name="key" required />
        <JsonInput label="Payload (JSON)" name="payload" />
      </AskButton>
      <AskButton
        needs="edit"
        button={{ ...button, icon: Plus, children: "Another run" }}
        title="Start another run in the test"
        confirm="Start"
        act={adding((value) => ({ start: { node: test.trigger?.name, input: readTypedJson(value("input")) } }))}
      >
        <p>It shares the test's clock, queues, state and lines with the runs before it.</p>
        <JsonInput label="Input (JSON)" name="input" defaultValue={test.text} />
      </AskButton>
    </div>
  );
}
