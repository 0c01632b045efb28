import { Ban, GitBranch, History, ListChecks, RotateCcw, SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useCan, usePaged } from "../api/queries";
import type { RunFilter } from "../api/types";
import { Button } from "../components/Button";
import { useSettled } from "../components/hooks";
import { Card, Page, PagedList, plural } from "../components/Page";
import { Empty, Loading } from "../components/states";
import { useFilters } from "../shell/address";
import { Failures } from "./Failures";
import { FilterBar, filterNames, toRunFilter } from "./filters";
import { OperationDialog, type Order } from "./OperationDialog";
import { RunTable } from "./RunTable";
import { findRuns, searchInterval } from "./search";

/** As many ids as a filter takes. */
const maxSelected = 200;

const actions = [
  { action: "retry", label: "Retry…", icon: RotateCcw, statuses: ["failed"] },
  { action: "migrate", label: "Migrate…", icon: GitBranch, statuses: ["running", "waiting", "failed"] },
  { action: "cancel", label: "Cancel…", icon: Ban, statuses: ["running", "waiting"] },
] as const;

interface BarProps {
  filter: RunFilter;
  ids: string[];
  onClear: () => void;
  onOrder: (order: Order) => void;
}

/** Acts on the selected runs or, with none, on all that match. */
function ActionBar({ filter, ids, onClear, onOrder }: BarProps) {
  const some = ids.length > 0;
  const target = some
    ? { filter: { id: ids }, subject: plural(ids.length, "selected run") }
    : { filter, subject: "all runs that match" };
  const tooMany = ids.length > maxSelected;
  const usable = (some || Object.keys(filter).length > 0) && !tooMany;
  let words = some ? plural(ids.length, "selected run") : "All runs that match";
  if (tooMany) words = `Select at most ${maxSelected} runs, or use a filter.`;
  else if (!usable) words = "Select runs, or set a filter, to act on many at once.";
  return (
    <section className="row wrap action-bar" aria-label="Many runs">
      <span className={usable ? "name" : "muted"}>{words}</span>
      {usable &&
        actions
          .filter(({ statuses }) => !filter.status || statuses.some((status) => status === filter.status))
          .map(({ action, label, icon }) => (
            <Button key={action} icon={icon} onClick={() => onOrder({ action, ...target })}>
              {label}
            </Button>
          ))}
      {some && (
        <Button look="quiet" onClick={onClear}>
          Clear the selection
        </Button>
      )}
    </section>
  );
}

export function Runs() {
  const [filters, setFilters] = useFilters(...filterNames);
  const filter = toRunFilter({ ...filters, q: useSettled(filters.q.trim()) });
  const searches = Object.keys(filter).some((name) => !["workflow", "status", "label"].includes(name));
  const paged = usePaged(
    ["runs", filter],
    (paging, signal) => findRuns(filter, paging, signal),
    50,
    searches ? searchInterval : undefined,
  );
  const mayOperate = useCan("operate");
  const [order, setOrder] = useState<Order>();
  // A selection belongs to the filter under which it was made, so that no unseen run is acted on.
  const list = JSON.stringify(filter);
  const [selected, setSelected] = useState({ list, ids: [] as string[] });
  if (selected.list !== list) setSelected({ list, ids: [] });
  const selection = { ids: selected.ids, change: (ids: string[]) => setSelected({ list, ids }) };

  const empty = filter.q ? (
    <Empty icon={SearchX} title="Nothing found">
      <p>No run has this as its id, or in its labels, its input or a key that it waits on.</p>
    </Empty>
  ) : (
    <Empty icon={ListChecks} title={list === "{}" ? "No runs yet" : "No runs match these filters"}>
      <p>A run starts from a trigger, from the API, or from the editor.</p>
    </Empty>
  );
  const history = (
    <Link className="button" href="/operations">
      <History /> Operations
    </Link>
  );
  return (
    <Page title="Runs" lead="Each time a workflow was started, newest first." actions={history}>
      <FilterBar filters={filters} onChange={setFilters} />
      {filter.status === "failed" && <Failures workflow={filter.workflow} onShow={setFilters} onOrder={setOrder} />}
      <Card>
        {searches && paged.query.isPlaceholderData ? (
          <Loading />
        ) : (
          <PagedList paged={paged} empty={empty}>
            {(runs) => (
              <>
                {mayOperate && (
                  <ActionBar
                    filter={filter}
                    ids={selection.ids}
                    onClear={() => selection.change([])}
                    onOrder={setOrder}
                  />
                )}
                <RunTable runs={runs} selection={mayOperate ? selection : undefined} />
              </>
            )}
          </PagedList>
        )}
      </Card>
      {order && <OperationDialog {...order} onStart={() => selection.change([])} onClose={() => setOrder(undefined)} />}
    </Page>
  );
}
