import { useQuery } from "@tanstack/react-query";
import { ArrowRight, FileCode, Plus, Workflow as WorkflowIcon } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, ok } from "../api/client";
import { everyPage, examplesQuery, type Paging, pageOf, useCan, usePaged } from "../api/queries";
import type { Status, Workflow } from "../api/types";
import { Button } from "../components/Button";
import { useSettled } from "../components/hooks";
import { SearchBox } from "../components/inputs";
import { Card, Page, PagedList, Table } from "../components/Page";
import { Empty, Loaded } from "../components/states";
import { Badge } from "../components/values";
import { DraftList } from "../editor/publish/DraftList";
import { useFilters } from "../shell/address";
import { Time } from "../time/clock";
import { WorkflowActions } from "./WorkflowActions";

function RunCount({ workflow, status }: { workflow: Workflow; status: Status }) {
  const count = workflow.runs[status];
  return (
    <td className="number">
      {count === 0 ? (
        <span className="faint">0</span>
      ) : (
        <Link className="toned" data-tone={status} href={`/runs?workflow=${workflow.name}&status=${status}`}>
          {count.toLocaleString()}
        </Link>
      )}
    </td>
  );
}

/** Good ones to begin with. The rest are a click away. */
const featured = [
  "hello",
  "payment-reminder",
  "expense-approval",
  "drip-campaign",
  "polling",
  "debounce",
  "paced-batches",
  "silence-alarm",
];

function Examples() {
  const [all, setAll] = useState(false);
  const examples = useQuery(examplesQuery);
  const first = featured.flatMap((name) => examples.data?.find((example) => example.name === name) ?? []);
  const rest = examples.data?.filter((example) => !first.includes(example)) ?? [];
  return (
    <section className="stack">
      <h2>Start from an example</h2>
      <Loaded query={examples}>
        {() => (
          <div className="examples">
            {[...first, ...(all ? rest : [])].map(({ name, description }) => (
              <Link key={name} className="card" href={`/new?example=${encodeURIComponent(name)}`}>
                <strong>
                  {name} <ArrowRight />
                </strong>
                <span className="muted">{description}</span>
              </Link>
            ))}
          </div>
        )}
      </Loaded>
      {!all && rest.length > 0 && <Button onClick={() => setAll(true)}>Show {rest.length} more</Button>}
    </section>
  );
}

const listWorkflows = (query: Paging) => ok(api.GET("/workflows", { params: { query } }));

async function search(text: string, paging: Paging) {
  const matches = ({ name, description = "" }: Workflow) => `${name}\n${description}`.toLowerCase().includes(text);
  return pageOf((await everyPage(listWorkflows)).filter(matches), paging);
}

export function Workflows() {
  const canWrite = useCan("edit");
  const [{ q }, setFilters] = useFilters("q");
  const text = useSettled(q.trim().toLowerCase());
  const paged = usePaged(["workflows", text], (paging) => (text ? search(text, paging) : listWorkflows(paging)));
  const create = (
    <Link className="button primary" href="/new">
      <Plus /> New workflow
    </Link>
  );
  return (
    <Page
      title="Workflows"
      lead="What this server runs."
      actions={
        <>
          <SearchBox label="Name or description" value={q} onChange={({ target }) => setFilters({ q: target.value })} />
          {canWrite && create}
        </>
      }
    >
      <Card>
        <PagedList
          paged={paged}
          empty={
            <Empty icon={WorkflowIcon} title={text ? "No workflows match" : "No workflows yet"}>
              {canWrite && !text && <p>Build one on the canvas, or open an example below and make it yours.</p>}
            </Empty>
          }
        >
          {(workflows) => (
            <Table
              columns={["Name", "#Running", "#Waiting", "#Failed", "#Succeeded", "#Revision", "Saved", "(Actions)"]}
            >
              {workflows.map((workflow) => (
                <tr key={workflow.name}>
                  <td className="grow">
                    <div className="row">
                      <Link className="name" href={`/workflows/${workflow.name}`}>
                        {workflow.name}
                      </Link>
                      {workflow.paused && <Badge tone="waiting">Paused</Badge>}
                      {!workflow.triggers && <Badge tone="waiting">Triggers off</Badge>}
                      {workflow.file && (
                        <span className="badge" data-tone="cancelled" title={`Comes from ${workflow.file}`}>
                          <FileCode /> From a file
                        </span>
                      )}
                    </div>
                    <div className="muted clip">{workflow.description}</div>
                  </td>
                  {(["running", "waiting", "failed", "succeeded"] as const).map((status) => (
                    <RunCount key={status} workflow={workflow} status={status} />
                  ))}
                  <td className="number">{workflow.revision}</td>
                  <td className="muted">
                    <Time at={workflow.savedAt} />
                  </td>
                  <td className="actions">
                    <WorkflowActions workflow={workflow} />
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </PagedList>
      </Card>
      {canWrite && <DraftList />}
      {canWrite && <Examples />}
    </Page>
  );
}
