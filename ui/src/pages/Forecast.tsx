import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, ok } from "../api/client";
import { live } from "../api/queries";
import { Segments } from "../components/inputs";
import { Card, plural } from "../components/Page";
import { Loaded } from "../components/states";
import { shortTime } from "../time/format";

const ranges = {
  "24 hours": { step: "1h", buckets: 24 },
  "7 days": { step: "6h", buckets: 28 },
  "30 days": { step: "1d", buckets: 30 },
};
type Range = keyof typeof ranges;

const hour = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

function Chart({ from, stepSeconds, counts }: { from: string; stepSeconds: number; counts: number[] }) {
  const most = Math.max(...counts);
  const step = stepSeconds * 1000;
  const bars = counts.map((count, i) => ({ count, start: Date.parse(from) + i * step }));
  return (
    <div className="chart">
      {most === 0 && <p className="muted">Nothing falls due in this time.</p>}
      <ol>
        {bars.map(({ count, start }, i) => {
          const words = `${plural(count, "wait")}: ${shortTime.formatRange(start, start + step)}`;
          return (
            <li key={start} title={words} aria-label={words}>
              {count > 0 && (
                <span className="chart-bar" style={{ height: `${(100 * count) / most}%` }}>
                  <span>{count.toLocaleString(undefined, { notation: "compact" })}</span>
                </span>
              )}
              {i % 4 === 0 && (
                <span className="chart-tick">{i === 0 ? "Now" : (stepSeconds > 3600 ? day : hour).format(start)}</span>
              )}
            </li>
          );
        })}
      </ol>
    </div>
  );
}

/** How many open waits reach their deadline in each of the coming hours or days. */
export function Forecast() {
  const [range, setRange] = useState<Range>("7 days");
  const query = useQuery({
    queryKey: ["forecast", range],
    queryFn: () => ok(api.GET("/forecast", { params: { query: ranges[range] } })),
    placeholderData: keepPreviousData,
    ...live,
    refetchInterval: 10_000,
  });
  const options = (Object.keys(ranges) as Range[]).map((value) => ({ value, label: value }));
  return (
    <Card title="Falling due" actions={<Segments label="Range" options={options} value={range} onChange={setRange} />}>
      <Loaded query={query}>{(forecast) => <Chart {...forecast} />}</Loaded>
    </Card>
  );
}
