import { ChevronsRight, Eraser, Gauge, Pause } from "lucide-react";
import { api, ok } from "../api/client";
import { usePaged } from "../api/queries";
import type { Limiter } from "../api/types";
import { AskButton } from "../components/Dialog";
import { Input } from "../components/inputs";
import { Card, Count, Page, PagedList, plural, Table } from "../components/Page";
import { Empty } from "../components/states";
import { Countdown } from "../time/clock";

function LineActions({ name, line: { key, depth } }: { name: string; line: { key: string; depth: number } }) {
  const subject = key ? `the line ${key}` : `all lines of ${name}`;
  const control = async (action: "hold" | "flush" | "clear", done: string, duration?: string) => {
    const body = { key: key || undefined, duration };
    await ok(api.POST("/limiters/{name}/{action}", { params: { path: { name, action } }, body }));
    return done;
  };
  return (
    <>
      <AskButton
        button={{ icon: Pause, children: "Hold" }}
        title={`Hold ${subject}`}
        confirm="Hold"
        act={(value) => control("hold", `Put ${subject} on hold.`, value("duration"))}
      >
        <Input label="For" name="duration" required placeholder="10 minutes" hint="No item leaves in this time." />
      </AskButton>
      <AskButton
        button={{ icon: ChevronsRight, children: "Flush", disabled: depth === 0 }}
        title={`Flush ${subject}?`}
        confirm="Flush"
        act={() => control("flush", `Flushed ${subject}.`)}
      >
        <p>This lets {plural(depth, "item")} go on at once, without regard to the rate limit.</p>
      </AskButton>
      <AskButton
        button={{ icon: Eraser, children: "Clear", disabled: depth === 0 }}
        title={`Clear ${subject}?`}
        confirm="Clear"
        danger
        act={() => control("clear", `Cleared ${subject}.`)}
      >
        <p>
          This sends {plural(depth, "item")} out by <code>cancelled</code>. Where that output has no wire, the run is
          cancelled.
        </p>
      </AskButton>
    </>
  );
}

function LimiterCard({ limiter }: { limiter: Limiter }) {
  const { name, depth, bypassed, diverted, dropped } = limiter;
  // An action without a key is for the whole limiter, so that row counts the items of every line.
  const lines = [{ key: "", depth, nextRelease: limiter.nextRelease }, ...limiter.lines.filter(({ key }) => key)];
  const figures = (
    <dl className="figures">
      {Object.entries({ waiting: depth, bypassed, diverted, dropped }).map(([label, count]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd className={count === 0 ? "faint" : undefined}>{count.toLocaleString()}</dd>
        </div>
      ))}
    </dl>
  );
  return (
    <Card title={name} actions={figures}>
      <Table columns={["Line", "#Waiting", "#Next release", "(Actions)"]}>
        {lines.map((line) => (
          <tr key={line.key}>
            <td className="grow breaks">
              {line.key ? <code>{line.key}</code> : <span className="name">All lines</span>}
            </td>
            <Count value={line.depth} />
            <td className="number">
              {line.nextRelease ? <Countdown to={line.nextRelease} /> : <span className="faint">Idle</span>}
            </td>
            <td className="actions">
              <LineActions name={name} line={line} />
            </td>
          </tr>
        ))}
      </Table>
      {limiter.lines.length >= 100 && <p className="card-note">These are the first 100 lines in use.</p>}
    </Card>
  );
}

export function Limiters() {
  const paged = usePaged(["limiters"], (query) => ok(api.GET("/limiters", { params: { query } })), 10);
  return (
    <Page title="Limiters" lead="Lines that let items through at a set pace.">
      <PagedList
        paged={paged}
        empty={
          <Card>
            <Empty icon={Gauge} title="No limiters yet">
              <p>
                One appears when the first item reaches a <code>pace</code> node.
              </p>
            </Empty>
          </Card>
        }
      >
        {(limiters) => limiters.map((limiter) => <LimiterCard key={limiter.name} limiter={limiter} />)}
      </PagedList>
    </Page>
  );
}
