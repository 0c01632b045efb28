import { useQuery } from "@tanstack/react-query";
import { ListChecks, SearchX } from "lucide-react";
import { Link } from "wouter";
import { api, ok, orNull } from "../api/client";
import { type Page as ListPage, type Paging, statsQuery, usePaged, workflowNamesQuery } from "../api/queries";
import { type Run, type Status, statuses } from "../api/types";
import { Filter, SearchBox, Segments, useSettled } from "../components/inputs";
import { Card, Page, PagedList, Table } from "../components/Page";
import { Empty } from "../components/states";
import { RunLink, StatusBadge } from "../components/values";
import { capitalize } from "../model/specs";
import { RunActions } from "../run/RunActions";
import { useFilters } from "../shell/address";
import { Countdown, Elapsed, Time } from "../time/clock";

const getRun = (id: string) => orNull(ok(api.GET("/runs/{id}", { params: { path: { id } } })));

/** The run with this id, or else the runs that wait on this event key. */
async function search(text: string, workflow: string | undefined, paging: Paging): Promise<ListPage<Run>> {
  const [run, waits] = await Promise.all([
    /^[\w-]+$/.test(text) ? getRun(text) : null,
    ok(api.GET("/waits", { params: { query: { key: text, workflow, ...paging } } })),
  ]);
  if (run) return { items: [run] };
  const runs = await Promise.all([...new Set(waits.items.map((wait) => wait.run))].map(getRun));
  return { items: runs.filter((found) => found !== null), next: waits.next };
}

function Outlook({ run }: { run: Run }) {
  if (run.status === "failed") return <div className="clip">{run.error?.message}</div>;
  if (run.status !== "waiting") return null;
  if (!run.dueAt) return "No deadline";
  return (
    <div className="clip">
      Deadline <Countdown to={run.dueAt} />
    </div>
  );
}

export function Runs() {
  const [filters, setFilters] = useFilters("q", "workflow", "status");
  const text = useSettled(filters.q.trim());
  const workflow = filters.workflow || undefined;
  const status = (filters.status || undefined) as Status | undefined;
  const paged = usePaged(
    ["runs", text, workflow, status],
    (paging) =>
      text
        ? search(text, workflow, paging)
        : ok(api.GET("/runs", { params: { query: { workflow, status, ...paging } } })),
    text ? 20 : 50,
  );
  const counts = useQuery(statsQuery).data?.runs;
  const names = useQuery(workflowNamesQuery).data ?? [];
  const empty = text ? (
    <Empty icon={SearchX} title="Nothing found">
      <p>No run has this id, and none is waiting on this event key. Both have to match in full.</p>
    </Empty>
  ) : (
    <Empty icon={ListChecks} title={workflow || status ? "No runs match these filters" : "No runs yet"}>
      <p>A run starts from a trigger, from the API, or with a test in the editor.</p>
    </Empty>
  );
  return (
    <Page title="Runs" lead="Each time a workflow was started, newest first.">
      <div className="row wrap">
        <SearchBox
          label="Run id or event key"
          value={filters.q}
          onChange={(event) => setFilters({ q: event.target.value, status: "" })}
        />
        <Filter
          label="Workflow"
          all="All workflows"
          options={names}
          value={filters.workflow}
          onChange={(name) => setFilters({ workflow: name })}
        />
        <Segments
          label="Status"
          value={filters.status}
          onChange={(value) => setFilters({ status: value, q: "" })}
          options={[
            { value: "", label: "All" },
            ...statuses.map((value) => ({
              value,
              label: capitalize(value),
              count: workflow ? undefined : counts?.[value],
            })),
          ]}
        />
      </div>
      <Card>
        <PagedList paged={paged} empty={empty}>
          {(runs) => (
            <Table columns={["Run", "Workflow", "Status", "(Details)", "Started", "#Duration", "(Actions)"]}>
              {runs.map((run) => (
                <tr key={run.id}>
                  <td>
                    <RunLink id={run.id} />
                  </td>
                  <td>
                    <Link className="name" href={`/workflows/${run.workflow}`}>
                      {run.workflow}
                    </Link>
                  </td>
                  <td>
                    <StatusBadge status={run.status} />
                  </td>
                  <td className="grow muted">
                    <Outlook run={run} />
                  </td>
                  <td className="muted">
                    <Time at={run.startedAt} />
                  </td>
                  <td className="number muted">
                    <Elapsed from={run.startedAt} to={run.endedAt} />
                  </td>
                  <td className="actions">
                    <RunActions run={run} />
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </PagedList>
      </Card>
    </Page>
  );
}
