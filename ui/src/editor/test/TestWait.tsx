// An open wait of a test, with each way in which it can end.

import { FastForward, Hourglass, Send } from "lucide-react";
import { readTypedJson } from "../../api/json";
import type { TestRun, Wait } from "../../api/types";
import type { Values } from "../../components/Ask";
import { JsonInput } from "../../components/inputs";
import { OnceButton } from "../../components/OnceButton";
import { ErrorNotice } from "../../components/values";
import { labelOf } from "../../model/specs";
import { DecisionField } from "../../run/DecisionField";
import { WaitsFor } from "../../run/WaitCard";
import { Countdown } from "../../time/clock";
import { MoveForm } from "./MoveForm";
import { type Entry, nameIn, pick } from "./script";
import type { Test } from "./useTest";

/** How something from outside would end the wait, if anything can. */
function answerTo(
  wait: Wait,
  at: (key: string) => object,
): { label?: string; entry: (value: Values) => Entry } | undefined {
  const data = (value: Values) => readTypedJson(value("data"));
  const { form, kind, key } = wait;
  if (form) {
    const filled = (value: Values) =>
      (form.fields ?? []).map(({ name }) => [name, value(`field ${name}`)]).filter(([, text]) => text);
    return {
      entry: (value) => ({
        answer: {
          ...at("approval"),
          choice: value("choice"),
          by: value("by") || undefined,
          fields: Object.fromEntries(filled(value)),
        },
      }),
    };
  }
  if (kind === "wait" && key)
    return { label: "Send the signal", entry: (value) => ({ signal: { ...at("wait"), payload: data(value) } }) };
  if (kind === "wait" && wait.resumeUrl)
    return { label: "Call its link", entry: (value) => ({ post: { ...at("link"), body: data(value) } }) };
  if (kind === "queue.wait")
    return { label: "Add the element", entry: (value) => ({ put: { queue: key, elements: [data(value)] } }) };
  return undefined;
}

export function TestWait({ wait, of, test }: { wait: Wait; of: TestRun; test: Test }) {
  const at = (key: string) => pick(key, wait, of, test.name);
  const answer = answerTo(wait, at);
  const timesOut = answer !== undefined || ["call", "lock", "attempt", "parallel"].includes(wait.kind);
  const name = nameIn(test.name, wait.workflow, wait.node);
  return (
    <article className="wait" data-tone="waiting" aria-label={`Wait at ${name}`}>
      <header>
        <Hourglass />
        <h3>{name}</h3>
        <span className="muted">{wait.dueAt ? <Countdown to={wait.dueAt} /> : "No deadline"}</span>
      </header>
      <p>{wait.kind === "call" ? "Its child run" : <WaitsFor wait={wait} />}</p>
      {wait.error && <ErrorNotice error={wait.error} />}
      <MoveForm busy={test.busy} act={(value) => answer && test.move({ entry: answer.entry(value) })}>
        {wait.approvers && (
          <label className="field">
            <span>Answer as</span>
            <select name="by">
              {wait.approvers
                .filter(({ vote }) => !vote)
                .map(({ name }) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
            </select>
          </label>
        )}
        {wait.form?.fields?.map((field) => (
          <DecisionField key={field.name} field={field} />
        ))}
        {answer?.label && <JsonInput label="Payload (JSON)" name="data" rows={1} />}
        <footer className="row wrap">
          {wait.form?.choices.map((choice, i) => (
            <OnceButton key={choice} type="submit" name="choice" value={choice} look={i === 0 ? "primary" : undefined}>
              {labelOf(choice)}
            </OnceButton>
          ))}
          {answer?.label && (
            <OnceButton type="submit" look="primary" icon={Send}>
              {answer.label}
            </OnceButton>
          )}
          {wait.dueAt && (
            <OnceButton
              icon={FastForward}
              look={answer ? undefined : "primary"}
              title="Moves the test's clock to this deadline"
              onClick={() => test.move({ entry: { skip: at("wait") } })}
            >
              {timesOut ? "Time out" : "Skip"}
            </OnceButton>
          )}
          {wait.canCancel && (
            <OnceButton look="quiet" onClick={() => test.move({ entry: { cancelWait: at("wait") } })}>
              Cancel wait
            </OnceButton>
          )}
        </footer>
      </MoveForm>
    </article>
  );
}
