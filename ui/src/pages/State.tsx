import { Database, Pencil, Plus, Trash2 } from "lucide-react";
import { api, ok } from "../api/client";
import { readTypedJson } from "../api/json";
import { usePaged } from "../api/queries";
import type { StateEntry } from "../api/types";
import { AskButton, type Values, Warning } from "../components/Ask";
import { useSettled } from "../components/hooks";
import { Input, JsonInput, SearchBox } from "../components/inputs";
import { Card, Page, PagedList, Table } from "../components/Page";
import { Empty } from "../components/states";
import { JsonLine } from "../components/values";
import { useFilters } from "../shell/address";
import { Countdown, serverNow } from "../time/clock";

const list = (query: { prefix?: string; limit: number }) => ok(api.GET("/state", { params: { query } }));

/** Without an entry, it adds one. */
function SetEntry({ entry }: { entry?: StateEntry }) {
  async function save(value: Values, warned: boolean) {
    const key = entry?.key ?? value("key");
    if (!entry && !warned) {
      if (key !== key.trim()) throw new Warning("The key begins or ends with a space, which is part of it.");
      const [first] = (await list({ prefix: key, limit: 1 })).items;
      if (first?.key === key) throw new Warning(`${key} has a value, which this replaces.`);
    }
    const left = entry?.expiresAt && `${Math.max(1, Math.round((Date.parse(entry.expiresAt) - serverNow()) / 1000))}s`;
    const body = {
      value: readTypedJson(value("value")),
      ttl: value("ttl").trim() || (value("keep") && left) || undefined,
    };
    await ok(api.PUT("/state/{key}", { params: { path: { key } }, body }));
    return `Saved ${key}.`;
  }
  return (
    <AskButton
      needs="operate"
      button={entry ? { icon: Pencil, children: "Edit" } : { icon: Plus, look: "primary", children: "Set a key" }}
      title={entry ? `Edit ${entry.key}` : "Set a key"}
      confirm="Save"
      act={save}
    >
      {!entry && <Input label="Key" name="key" className="mono" required />}
      <JsonInput
        label="Value (JSON)"
        name="value"
        required
        defaultValue={entry && JSON.stringify(entry.value, null, 2)}
      />
      <Input label="Expires in" name="ttl" hint="Such as 30 days. Without an expiry, it stays until it is deleted." />
      {entry?.expiresAt && (
        <label className="row">
          <input type="checkbox" name="keep" defaultChecked /> If that is empty, keep the present expiry
        </label>
      )}
    </AskButton>
  );
}

function DeleteEntry({ entry: { key } }: { entry: StateEntry }) {
  return (
    <AskButton
      needs="operate"
      button={{ icon: Trash2, children: "Delete" }}
      title={`Delete ${key}?`}
      confirm="Delete"
      danger
      act={async () => {
        await ok(api.DELETE("/state/{key}", { params: { path: { key } } }));
        return `Deleted ${key}.`;
      }}
    >
      <p>Workflows will no longer find this key.</p>
    </AskButton>
  );
}

export function State() {
  const [filters, setFilters] = useFilters("prefix");
  const prefix = useSettled(filters.prefix) || undefined;
  const paged = usePaged(["state", prefix], (paging) => list({ prefix, ...paging }));
  const actions = (
    <>
      <SearchBox
        label="Start of a key"
        value={filters.prefix}
        onChange={({ target }) => setFilters({ prefix: target.value })}
      />
      <SetEntry />
    </>
  );
  return (
    <Page title="State" lead="What workflows remember between runs." actions={actions}>
      <Card>
        <PagedList
          paged={paged}
          empty={
            <Empty icon={Database} title={prefix ? "No key starts with this" : "The state is empty"}>
              <p>
                A <code>state.set</code> or <code>state.add</code> node writes a key.
              </p>
            </Empty>
          }
        >
          {(entries) => (
            <Table columns={["Key", "Value", "Expires", "(Actions)"]}>
              {entries.map((entry) => (
                <tr key={entry.key}>
                  <td className="breaks wide">
                    <code>{entry.key}</code>
                  </td>
                  <td className="grow breaks">
                    <JsonLine value={entry.value} />
                  </td>
                  <td className="muted">{entry.expiresAt ? <Countdown to={entry.expiresAt} /> : "Never"}</td>
                  <td className="actions">
                    <SetEntry entry={entry} />
                    <DeleteEntry entry={entry} />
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
