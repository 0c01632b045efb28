import { useQuery } from "@tanstack/react-query";
import { Hourglass, X } from "lucide-react";
import { useRef } from "react";
import { api, ok } from "../api/client";
import { statsQuery, usePaged } from "../api/queries";
import type { Wait } from "../api/types";
import { Button } from "../components/Button";
import { useSettled } from "../components/hooks";
import { Filter, SearchBox } from "../components/inputs";
import { Card, Count, Page, PagedList, Table } from "../components/Page";
import { Empty, Loaded } from "../components/states";
import { RunLink } from "../components/values";
import { Votes } from "../run/Votes";
import { WaitActions } from "../run/WaitActions";
import { WaitsFor } from "../run/WaitCard";
import { useFilters } from "../shell/address";
import { Countdown } from "../time/clock";
import { shortTime } from "../time/format";
import { type Due, Forecast } from "./Forecast";
import { KeptSignals, SendSignal } from "./Signals";

function WaitTable({ waits }: { waits: Wait[] }) {
  return (
    <Table columns={["Run", "Node", "Waits for", "Deadline", "(Actions)"]}>
      {waits.map((wait) => (
        <tr key={wait.id}>
          <td>
            <RunLink id={wait.run} />
          </td>
          <td className="breaks">
            <div className="name">{wait.node}</div>
            <div className="muted">{wait.workflow}</div>
          </td>
          <td className="grow breaks">
            <WaitsFor wait={wait} />
            {wait.approvers && <Votes wait={wait} />}
          </td>
          <td>{wait.dueAt ? <Countdown to={wait.dueAt} /> : <span className="faint">None</span>}</td>
          <td className="actions">
            <WaitActions wait={wait} />
          </td>
        </tr>
      ))}
    </Table>
  );
}

const useWaits = (
  name: string,
  filter: { workflow?: string; kind?: string; key?: string } & Partial<Due>,
  limit: number,
) =>
  usePaged([name, filter], (paging) => ok(api.GET("/waits", { params: { query: { ...filter, ...paging } } })), limit);

function Approvals() {
  const paged = useWaits("approvals", { kind: "approval" }, 5);
  return (
    <Card title="Open approvals">
      <PagedList paged={paged} label="approvals" empty={<p className="card-note">Nobody has a decision to make.</p>}>
        {(waits) => <WaitTable waits={waits} />}
      </PagedList>
    </Card>
  );
}

export function Waiting() {
  const [filters, setFilters] = useFilters("key", "workflow", "kind", "dueFrom", "dueBefore");
  const key = useSettled(filters.key.trim()) || undefined;
  const paged = useWaits(
    "waits",
    Object.fromEntries(Object.entries({ ...filters, key }).filter(([, text]) => text)),
    10,
  );
  const stats = useQuery(statsQuery);
  const groups = stats.data?.waits.filter(({ count }) => count > 0).toSorted((a, b) => b.count - a.count) ?? [];
  const list = useRef<HTMLDivElement>(null);
  function showOnly(only: Partial<typeof filters>) {
    setFilters({ workflow: "", kind: "", key: "", dueFrom: "", dueBefore: "", ...only });
    list.current?.scrollIntoView({ behavior: "smooth" });
  }
  const filtered = Object.values(filters).some(Boolean);
  const [from, before] = [Date.parse(filters.dueFrom), Date.parse(filters.dueBefore)];
  return (
    <Page title="Waiting" lead="What is waiting, for what, and until when." actions={<SendSignal />}>
      <div className="overview">
        <Forecast onOpen={showOnly} />
        <Card title="By workflow and kind">
          <Loaded query={stats}>
            {() =>
              groups.length === 0 ? (
                <p className="card-note">No waits are open.</p>
              ) : (
                <Table columns={["Workflow", "Kind", "#Waits"]}>
                  {groups.map(({ workflow, kind, count }) => (
                    <tr key={`${workflow} ${kind}`}>
                      <td className="grow">
                        <button type="button" className="name" onClick={() => showOnly({ workflow, kind })}>
                          {workflow}
                        </button>
                      </td>
                      <td className="muted">{kind}</td>
                      <Count value={count} />
                    </tr>
                  ))}
                </Table>
              )
            }
          </Loaded>
        </Card>
      </div>
      <Approvals />
      <div ref={list}>
        <Card
          title="Open waits"
          actions={
            <div className="row wrap">
              {before > 0 && (
                <Button icon={X} title="Remove this filter" onClick={() => setFilters({ dueFrom: "", dueBefore: "" })}>
                  Due {from < before ? shortTime.formatRange(from, before) : `before ${shortTime.format(before)}`}
                </Button>
              )}
              <SearchBox
                label="Find by event key"
                value={filters.key}
                onChange={(event) => setFilters({ key: event.target.value })}
              />
              <Filter
                label="Workflow"
                all="All workflows"
                options={groups.map((group) => group.workflow)}
                value={filters.workflow}
                onChange={(workflow) => setFilters({ workflow })}
              />
              <Filter
                label="Kind"
                all="All kinds"
                options={groups.map((group) => group.kind)}
                value={filters.kind}
                onChange={(kind) => setFilters({ kind })}
              />
            </div>
          }
        >
          <PagedList
            paged={paged}
            empty={<Empty icon={Hourglass} title={filtered ? "No waits match these filters" : "Nothing is waiting"} />}
          >
            {(waits) => <WaitTable waits={waits} />}
          </PagedList>
        </Card>
      </div>
      <KeptSignals />
    </Page>
  );
}
