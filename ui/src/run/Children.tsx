import { usePaged } from "../api/queries";
import type { Run } from "../api/types";
import { Card, PagedList } from "../components/Page";
import { RunTable } from "../runs/RunTable";
import { findRuns, searchInterval } from "../runs/search";

export function Children({ run }: { run: Run }) {
  const filter = { parent: run.id, since: run.startedAt };
  // With the status in the key, the run's end shows in its children at once.
  const paged = usePaged(
    ["children", filter, run.status],
    (paging, signal) => findRuns(filter, paging, signal),
    10,
    // An ended run gets no more children, so the search is repeated only while one of them may change.
    (page) => (!run.endedAt || page?.items.some((child) => !child.endedAt) !== false) && searchInterval,
  );
  return (
    <Card title="Child runs">
      <PagedList paged={paged} label="child runs" empty={<p className="card-note">It has no child runs.</p>}>
        {(runs) => <RunTable runs={runs} />}
      </PagedList>
    </Card>
  );
}
