import { useQuery } from "@tanstack/react-query";
import { GitBranch, SearchX, X } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import { hasStatus, orNull } from "../api/client";
import { getWorkflow, live, revisionQuery, specsQuery, useCan } from "../api/queries";
import { Canvas } from "../canvas/Canvas";
import { type Graph, useGraph } from "../canvas/graph";
import { Button } from "../components/Button";
import { Card, Page, plural } from "../components/Page";
import { Empty, Loaded, Notice } from "../components/states";
import { ErrorNotice, Json, Labels, RunLink, StatusBadge } from "../components/values";
import { asRecord, readNodes, wiredOutputs } from "../model/draft";
import { OperationDialog } from "../runs/OperationDialog";
import { Elapsed, Time } from "../time/clock";
import { Children } from "./Children";
import { Events } from "./Events";
import { OpenWaits } from "./OpenWaits";
import { RunActions } from "./RunActions";
import { Timeline } from "./Timeline";
import { isPartial, traceOf, withOpenScopes } from "./trace";
import { type Progress, useRun } from "./useRun";

/** A workflow of one row needs little room, which leaves the timeline in view. */
function heightFor({ cards }: Graph): number | undefined {
  const edges = cards.flatMap(({ position: { y }, height = 0 }) => [y, y + height]);
  return cards.length > 0 ? Math.max(...edges) - Math.min(...edges) + 144 : undefined;
}

function RunView({ progress }: { progress: Progress }) {
  const { run } = progress;
  const revision = useQuery(revisionQuery(run.workflow, run.revision));
  const specs = useQuery(specsQuery).data;
  const nodes = useMemo(() => readNodes(asRecord(revision.data?.definition).nodes), [revision.data]);
  const trace = useMemo(
    () =>
      progress.run.endedAt && !progress.behind
        ? withOpenScopes(traceOf(progress), nodes, progress.run)
        : traceOf(progress),
    [progress, nodes],
  );
  const graph = useGraph({ nodes, specs, outputsOf: wiredOutputs, trace });
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const only = nodes.find((node) => selected.has(node.id))?.name;
  const latest = useQuery({
    queryKey: ["latest", run.workflow],
    queryFn: () => orNull(getWorkflow(run.workflow)),
    ...live,
    refetchInterval: 10_000,
  }).data;
  const outdated = latest && latest.revision > run.revision;
  const [migrating, setMigrating] = useState(false);
  const mayMigrate = useCan("operate") && outdated && (!run.endedAt || run.status === "failed");
  const actions = (
    <>
      {mayMigrate && (
        <Button icon={GitBranch} onClick={() => setMigrating(true)}>
          Migrate
        </Button>
      )}
      <RunActions run={run} />
    </>
  );
  const lead = (
    <div className="facts">
      <span className="mono">{run.id}</span>
      <span>
        Revision {run.revision}
        {outdated && ` (the latest is ${latest.revision})`}
      </span>
      <span>
        Started <Time at={run.startedAt} />
        {run.by && (
          <>
            {" "}
            by <bdi>{run.by}</bdi>
          </>
        )}
      </span>
      {run.endedAt && (
        <span>
          Took <Elapsed from={run.startedAt} to={run.endedAt} />
        </span>
      )}
      {run.parent && (
        <span>
          Called by <RunLink id={run.parent} />
        </span>
      )}
      <Labels labels={run.labels} />
    </div>
  );
  const heading = (
    <>
      <Link href={`/workflows/${run.workflow}`}>{run.workflow}</Link> <StatusBadge status={run.status} />
    </>
  );
  const showAll = only !== undefined && (
    <Button icon={X} onClick={() => setSelected(new Set())}>
      Only {only}
    </Button>
  );
  return (
    <Page title={`Run of ${run.workflow}`} heading={heading} lead={lead} actions={actions}>
      {latest?.paused && !run.endedAt && <Notice tone="waiting">Its workflow is paused, so no node runs.</Notice>}
      {run.error && <ErrorNotice error={run.error} />}
      <OpenWaits progress={progress} />
      <section className="card run-graph" aria-label="Path taken" style={{ maxHeight: heightFor(graph) }}>
        <Loaded query={revision}>
          {() => <Canvas graph={graph} selected={selected} onSelect={setSelected} inPage />}
        </Loaded>
      </section>
      <Card title="Timeline" actions={showAll}>
        {isPartial(progress) && (
          <p className="card-note">
            This run has taken {plural(run.steps, "step")}, of which {progress.steps.length.toLocaleString()} are shown.
            A count with a + is of those only.
          </p>
        )}
        <Timeline progress={progress} only={only} />
      </Card>
      <Events run={run} />
      {nodes.some((node) => node.type === "call") && <Children run={run} />}
      <div className="run-data">
        {run.input !== undefined && (
          <Card title="Input">
            <Json value={run.input} />
          </Card>
        )}
        {Object.keys(asRecord(run.cache)).length > 0 && (
          <Card title="Cache">
            <Json value={run.cache} />
          </Card>
        )}
        {run.status === "succeeded" && (
          <Card title="Output">
            <Json value={run.output} />
          </Card>
        )}
      </div>
      {migrating && (
        <OperationDialog
          action="migrate"
          filter={{ id: [run.id] }}
          subject="this run"
          onClose={() => setMigrating(false)}
        />
      )}
    </Page>
  );
}

export function RunPage({ id }: { id: string }) {
  const query = useRun(id);
  if (hasStatus(query.error, 404)) {
    return (
      <Empty icon={SearchX} title="There is no run with this id">
        <p>Runs are removed some time after they end.</p>
        <Link href="/runs">See all runs</Link>
      </Empty>
    );
  }
  return <Loaded query={query}>{(progress) => <RunView progress={progress} />}</Loaded>;
}
