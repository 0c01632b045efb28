// What a test starts with, and the button that starts it.

import { History, Pin, Play, Webhook, X } from "lucide-react";
import { useState } from "react";
import { Button } from "../../components/Button";
import { JsonInput } from "../../components/inputs";
import { OnceButton } from "../../components/OnceButton";
import { CaptureRequest, PastRuns } from "./inputSources";
import { MoveForm } from "./MoveForm";
import { examples, type Setting } from "./setting";
import type { Test } from "./useTest";

function PinnedReplies({ test }: { test: Test }) {
  const pins = Object.entries(test.pins);
  if (pins.length === 0) return null;
  return (
    <ul className="row wrap" aria-label="Pinned replies">
      {pins.map(([node, reply]) => (
        <li key={node} className="chip" title={JSON.stringify(reply).slice(0, 500)}>
          <Pin /> {node}
          <Button icon={X} label={`Unpin the reply of ${node}`} onClick={() => test.unpin(node)} />
        </li>
      ))}
    </ul>
  );
}

function StateAndQueues({ test: { setting, setSetting } }: { test: Test }) {
  const [filledAtFirst] = useState(Boolean(setting.state || setting.elements));
  const box = (name: keyof Setting, label: string) => (
    <JsonInput
      label={label}
      rows={1}
      placeholder={`e.g. ${examples[name]}`}
      value={setting[name] ?? ""}
      onChange={({ target }) => setSetting({ [name]: target.value })}
    />
  );
  return (
    <details className="test-setting" open={filledAtFirst}>
      <summary>State and queues to begin with</summary>
      {box("state", "State by key (JSON)")}
      {box("elements", "Elements by queue (JSON)")}
    </details>
  );
}

/** `workflow` is the published one, whose runs can lend their input. */
export function TestInput({ test, workflow }: { test: Test; workflow?: string }) {
  const { trigger, triggers } = test;
  const [source, setSource] = useState<"run" | "request">();
  const taking = {
    onInput: (input: unknown, at?: string) => test.setInput(JSON.stringify(input, null, 2), at),
    onClose: () => setSource(undefined),
  };
  return (
    <>
      <MoveForm busy={false} act={test.start}>
        {triggers.length > 1 && (
          <label className="field">
            <span>Trigger</span>
            <select value={trigger?.name} onChange={({ target }) => test.setTrigger(target.value)}>
              {triggers.map(({ id, name }) => (
                <option key={id} value={name}>
                  {name}
                </option>
              ))}
            </select>
          </label>
        )}
        <JsonInput
          label="Input (JSON)"
          rows={2}
          value={test.text}
          onChange={({ target }) => test.setInput(target.value)}
        />
        <StateAndQueues test={test} />
        <div className="row wrap test-start">
          <OnceButton type="submit" look="primary" icon={Play} disabled={!test.canRun}>
            Run
          </OnceButton>
          {workflow && (
            <Button look="quiet" icon={History} onClick={() => setSource("run")}>
              Past run
            </Button>
          )}
          {trigger?.type === "webhook" && (
            <Button look="quiet" icon={Webhook} onClick={() => setSource("request")}>
              Capture a request
            </Button>
          )}
        </div>
      </MoveForm>
      <PinnedReplies test={test} />
      {source === "run" && workflow && <PastRuns workflow={workflow} {...taking} />}
      {source === "request" && trigger && <CaptureRequest node={trigger} {...taking} />}
    </>
  );
}
