import { ScrollText } from "lucide-react";
import { Link } from "wouter";
import { api, ok } from "../api/client";
import { usePaged } from "../api/queries";
import { useSettled } from "../components/hooks";
import { SearchBox } from "../components/inputs";
import { Card, Page, PagedList, Table } from "../components/Page";
import { Empty } from "../components/states";
import { RunLink } from "../components/values";
import { useFilters } from "../shell/address";
import { Time } from "../time/clock";

const searches = { by: "Who", action: "Action", target: "Target" };
const days = { since: "From", until: "To" };

/** The local midnight at which a day begins, or a later one. */
function midnight(day: string, daysLater = 0) {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toJSON() ?? undefined;
}

function Target({ action, target }: { action: string; target: string }) {
  if (action.startsWith("run.")) return <RunLink id={target} />;
  if (action.startsWith("workflow.")) return <Link href={`/workflows/${target}`}>{target}</Link>;
  return <code>{target}</code>;
}

export function Audit() {
  const [filters, setFilters] = useFilters("by", "action", "target", "since", "until");
  const filter = {
    by: useSettled(filters.by.trim()) || undefined,
    action: useSettled(filters.action.trim()) || undefined,
    target: useSettled(filters.target.trim()) || undefined,
    since: midnight(filters.since),
    until: midnight(filters.until, 1),
  };
  const paged = usePaged(["audit", filter], (paging) =>
    ok(api.GET("/audit", { params: { query: { ...filter, ...paging } } })),
  );
  const bind = (name: string) => ({
    value: filters[name as keyof typeof filters],
    onChange: (event: { target: { value: string } }) => setFilters({ [name]: event.target.value }),
  });
  const empty = Object.values(filter).some(Boolean) ? (
    <Empty icon={ScrollText} title="No entries match these filters">
      <p>A name and a target have to match in full.</p>
    </Empty>
  ) : (
    <Empty icon={ScrollText} title="Nothing has been changed yet" />
  );
  return (
    <Page title="Audit log" lead="Who changed what, newest first.">
      <div className="row wrap">
        {Object.entries(searches).map(([name, label]) => (
          <SearchBox key={name} label={label} {...bind(name)} />
        ))}
        {Object.entries(days).map(([name, label]) => (
          <label key={name} className="row muted">
            {label} <input type="date" {...bind(name)} />
          </label>
        ))}
      </div>
      <Card>
        <PagedList paged={paged} empty={empty}>
          {(entries) => (
            <Table columns={["When", "Who", "Action", "Target", "Detail"]}>
              {entries.map((entry, i) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: entries have no ids, and two may be alike
                <tr key={i}>
                  <td className="muted">
                    <Time at={entry.at} />
                  </td>
                  <td className="name">
                    <bdi>{entry.by}</bdi>
                  </td>
                  <td>{entry.action}</td>
                  <td className="breaks wide">
                    <Target {...entry} />
                  </td>
                  <td className="grow breaks muted">{entry.detail}</td>
                </tr>
              ))}
            </Table>
          )}
        </PagedList>
      </Card>
    </Page>
  );
}
