import { Radio, Send } from "lucide-react";
import { api, ok } from "../api/client";
import { readTypedJson } from "../api/json";
import { usePaged } from "../api/queries";
import { AskButton } from "../components/Dialog";
import { Input, JsonInput } from "../components/inputs";
import { Card, PagedList, plural, Table } from "../components/Page";
import { Empty } from "../components/states";
import { JsonLine } from "../components/values";
import { Countdown, Time } from "../time/clock";

async function send(value: (name: string) => string) {
  const body = {
    eventKey: value("eventKey"),
    action: value("action") as "signal" | "cancel",
    deliver: value("deliver") as "all" | "one",
    payload: readTypedJson(value("payload")),
    ttl: value("ttl").trim() || undefined,
  };
  const { woke } = await ok(api.POST("/signals", { body }));
  return woke === 0 ? "Sent. No wait was open on this key." : `Sent. It ended ${plural(woke, "wait")}.`;
}

export function SendSignal() {
  return (
    <AskButton
      button={{ icon: Send, look: "primary", children: "Send a signal" }}
      title="Send a signal"
      confirm="Send"
      act={send}
    >
      <Input label="Event key" name="eventKey" className="mono" required />
      <div className="columns">
        <label className="field">
          <span>Action</span>
          <select name="action">
            <option value="signal">Resume the waits</option>
            <option value="cancel">Cancel the waits</option>
          </select>
        </label>
        <label className="field">
          <span>Deliver to</span>
          <select name="deliver">
            <option value="all">Every run</option>
            <option value="one">The oldest wait</option>
          </select>
        </label>
      </div>
      <JsonInput label="Payload (JSON)" name="payload" />
      <Input
        label="Keep for"
        name="ttl"
        placeholder="365 days"
        hint="Runs that have started get it even if they reach their wait later."
      />
    </AskButton>
  );
}

export function KeptSignals() {
  const paged = usePaged(
    ["signals"],
    (paging) => ok(api.GET("/signals", { params: { query: { untaken: true, ...paging } } })),
    10,
  );
  return (
    <Card title="Signals that nobody has taken">
      <PagedList
        paged={paged}
        empty={
          <Empty icon={Radio} title="No signals are left over">
            <p>One that finds no open wait is kept here, for a run that is still on its way.</p>
          </Empty>
        }
      >
        {(signals) => (
          <Table columns={["Event key", "Action", "Deliver", "Payload", "Sent", "Expires"]}>
            {signals.map((signal, i) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: signals have no ids, and two may be alike
              <tr key={i}>
                <td className="breaks">
                  <code>{signal.eventKey}</code>
                </td>
                <td>{signal.action}</td>
                <td>{signal.deliver}</td>
                <td className="grow">
                  <JsonLine value={signal.payload ?? {}} />
                </td>
                <td className="muted">
                  <Time at={signal.sentAt} />
                </td>
                <td className="muted">
                  <Countdown to={signal.expiresAt} />
                </td>
              </tr>
            ))}
          </Table>
        )}
      </PagedList>
    </Card>
  );
}
