import { useQuery } from "@tanstack/react-query";
import { SearchX, X } from "lucide-react";
import { useMemo, useState } from "react";
import { Link } from "wouter";
import { hasStatus } from "../api/client";
import { revisionQuery, specsQuery } from "../api/queries";
import { Canvas } from "../canvas/Canvas";
import { useGraph } from "../canvas/graph";
import { Button } from "../components/Button";
import { Card, Page } from "../components/Page";
import { Empty, Loaded } from "../components/states";
import { ErrorNotice, Json, RunLink, StatusBadge } from "../components/values";
import { asRecord, readNodes, wiredOutputs } from "../model/draft";
import { Elapsed, Time } from "../time/clock";
import { OpenWaits } from "./OpenWaits";
import { RunActions } from "./RunActions";
import { Timeline } from "./Timeline";
import { traceOf } from "./trace";
import { type Progress, useRun } from "./useRun";

function RunView({ progress }: { progress: Progress }) {
  const { run } = progress;
  const revision = useQuery(revisionQuery(run.workflow, run.revision));
  const specs = useQuery(specsQuery).data;
  const nodes = useMemo(() => readNodes(asRecord(revision.data?.definition).nodes), [revision.data]);
  const trace = useMemo(() => traceOf(progress), [progress]);
  const graph = useGraph({ nodes, specs, outputsOf: wiredOutputs, trace });
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const only = nodes.find((node) => selected.has(node.id))?.name;
  const lead = (
    <div className="facts">
      <span className="mono">{run.id}</span>
      <span>Revision {run.revision}</span>
      <span>
        Started <Time at={run.startedAt} />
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
    <Page title={`Run of ${run.workflow}`} heading={heading} lead={lead} actions={<RunActions run={run} />}>
      {run.error && <ErrorNotice error={run.error} />}
      <OpenWaits progress={progress} />
      <section className="card run-graph" aria-label="Path taken">
        <Loaded query={revision}>
          {() => <Canvas graph={graph} selected={selected} onSelect={setSelected} inPage />}
        </Loaded>
      </section>
      <Card title="Timeline" actions={showAll}>
        <Timeline progress={progress} only={only} />
      </Card>
      {run.status === "succeeded" && (
        <Card title="Output">
          <Json value={run.output} />
        </Card>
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
