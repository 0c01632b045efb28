// A test of the draft: its input, what it waits for, and what has happened so far.

import { Clock, Download, Undo2 } from "lucide-react";
import { hasStatus } from "../../api/client";
import type { Played, TestRun } from "../../api/types";
import { AskButton } from "../../components/Ask";
import { Button } from "../../components/Button";
import { downloadYaml } from "../../components/download";
import { Input } from "../../components/inputs";
import { Notice } from "../../components/states";
import { ErrorNotice, Json, StatusBadge } from "../../components/values";
import { Timeline } from "../../run/Timeline";
import { Time } from "../../time/clock";
import { formatSpan } from "../../time/format";
import { SidePanel } from "../SidePanel";
import { PendingCall } from "./PendingCall";
import { progressOf } from "./progress";
import { scenarioFile } from "./scenarioFile";
import { TestEvents } from "./TestEvents";
import { TestInput } from "./TestInput";
import { TestWait } from "./TestWait";
import type { Test } from "./useTest";

const atOnce = 6;

/** Calls come first, since the clock stands still until they have their replies. */
function Open({ test, played }: { test: Test; played: Played }) {
  const calls = played.calls.filter(({ pending }) => pending);
  const waits = played.runs
    .flatMap((of) => (of.run.endedAt ? [] : of.waits.map((wait) => ({ of, wait }))))
    // A scope without a deadline only waits for what is inside it.
    .filter(({ wait }) => wait.canCancel || wait.dueAt)
    .toSorted((a, b) => Number(b.wait.canCancel) - Number(a.wait.canCancel));
  const cards =
    calls.length > 0
      ? calls.map((call, i) => (
          <PendingCall key={JSON.stringify([call.node, call.when, call.at, i])} call={call} test={test} />
        ))
      : waits.map(({ of, wait }) => (
          <TestWait
            key={JSON.stringify([wait.workflow, of.number, wait.node, of.waits.indexOf(wait)])}
            {...{ wait, of, test }}
          />
        ));
  return (
    <>
      {cards.slice(0, atOnce)}
      {cards.length > atOnce && <p className="muted">{cards.length - atOnce} more follow these.</p>}
    </>
  );
}

function Calls({ played, run }: { played: Played; run: string }) {
  const calls = played.calls.filter((call) => !call.pending && call.run === run).toReversed();
  if (calls.length === 0) return null;
  return (
    <>
      <h3>Calls</h3>
      {calls.map((call, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a call is known only by its place
        <details key={i}>
          <summary className="clip-summary">
            <strong>{call.node}</strong> <code className="muted">{call.summary}</code>
          </summary>
          <Json value={call.sent} />
        </details>
      ))}
    </>
  );
}

function SaveScenario({ test, played }: { test: Test; played: Played }) {
  const { scenario, name } = test;
  const unfinished = Boolean(played.stopped) || test.busy || played.calls.some(({ pending }) => pending);
  return (
    <AskButton
      needs="edit"
      button={{ icon: Download, label: "Save as a scenario", disabled: unfinished }}
      title="Save this test as a scenario"
      confirm="Download"
      act={async (value) => {
        if (scenario) downloadYaml(`${name}.test.yaml`, scenarioFile(name, value("title"), scenario, played));
        return undefined;
      }}
    >
      <p>
        The file has this test's input, replies and answers, and expects the same steps. Put it beside{" "}
        <code>{name}.yaml</code> and run <code>bide test</code>.
      </p>
      <Input label="What it shows" name="title" required placeholder="e.g. a customer who pays is thanked" />
    </AskButton>
  );
}

interface TestPanelProps {
  test: Test;
  /** The published workflow's name. */
  workflow?: string;
  shown?: TestRun;
  onShow: (index: number) => void;
  /** The node to whose steps the list is narrowed. */
  only?: string;
  onShowAll: () => void;
  hasProblems: boolean;
  onClose: () => void;
}

function Outcome({ test, played, shown, onShow, only, onShowAll }: TestPanelProps & { played: Played }) {
  const passed = Date.parse(played.now) - Date.parse(played.clock);
  const run = shown?.run;
  const held = played.calls.some(({ pending }) => pending);
  return (
    <>
      <div className="row test-status">
        {run && <StatusBadge status={held && run.status === "running" ? "waiting" : run.status} />}
        <span className="row muted test-clock" title="The test's clock">
          <Clock /> {passed > 0 ? `${formatSpan(passed)} later` : <Time at={played.now} />}
        </span>
        <Button icon={Undo2} label="Take back the last answer" disabled={!test.undo || test.busy} onClick={test.undo} />
        <SaveScenario test={test} played={played} />
      </div>
      {played.stopped && <Notice tone="waiting">The test stops here: {played.stopped}.</Notice>}
      {run?.error && <ErrorNotice error={run.error} />}
      <Open test={test} played={played} />
      {!held && <TestEvents test={test} />}
      {shown && played.runs.length > 1 && (
        <select
          aria-label="Run"
          value={played.runs.indexOf(shown)}
          onChange={({ target }) => onShow(Number(target.value))}
        >
          {played.runs.map(({ run, number }, i) => (
            <option key={run.id} value={i}>
              Run {number} of {run.workflow}: {run.status}
            </option>
          ))}
          {played.runCount > played.runs.length && (
            <option disabled>{played.runCount - played.runs.length} more</option>
          )}
        </select>
      )}
      {shown && (
        <>
          <div className="row">
            <h3>{only === undefined ? "Steps" : `Steps of ${only}`}</h3>
            {only !== undefined && (
              <button type="button" className="link" onClick={onShowAll}>
                Show all
              </button>
            )}
          </div>
          <Timeline progress={progressOf(shown)} only={only} />
          <Calls played={played} run={shown.run.id} />
        </>
      )}
      {run?.status === "succeeded" && (
        <>
          <h3>Output</h3>
          <Json value={run.output} />
        </>
      )}
    </>
  );
}

export function TestPanel(props: TestPanelProps) {
  const { test, workflow, hasProblems, onClose } = props;
  const { played, error } = test;
  // A test that the server refuses stays refused until the answer that it objects to is gone.
  const remedy =
    hasStatus(error, 413, 422) && test.undo ? (
      <Button onClick={test.undo}>Take back the last answer</Button>
    ) : (
      <Button onClick={test.retry}>Try again</Button>
    );
  const sandbox = (
    <span className="badge" data-tone="succeeded" title="It has its own clock, signals, queues and state.">
      Sandbox
    </span>
  );
  return (
    <SidePanel title="Test" actions={sandbox} onClose={onClose}>
      <div className="scrolls test" aria-busy={test.busy}>
        <TestInput test={test} workflow={workflow} />
        {hasProblems && (
          <Notice tone="waiting">
            Fix the draft's problems to test it.{test.stale && " What follows is from before your last changes."}
          </Notice>
        )}
        {error && (
          <Notice tone="failed" actions={remedy}>
            {error.message}
          </Notice>
        )}
        {played ? (
          <Outcome {...props} played={played} />
        ) : (
          <p className="muted">
            The draft runs apart from everything live. It stops at each outside call and each wait, and you say what
            happens next.
          </p>
        )}
      </div>
    </SidePanel>
  );
}
