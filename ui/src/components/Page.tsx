// The frame of an ordinary page, and its parts.

import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useId } from "react";
import type { Paged } from "../api/queries";
import { Button } from "./Button";
import { Loaded } from "./states";

interface PageProps {
  title: string;
  heading?: ReactNode;
  lead?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, heading, lead, actions, children }: PageProps) {
  return (
    <div className="page">
      <title>{`${title} · Bide`}</title>
      <header className="page-head">
        <div>
          <h1>{heading ?? title}</h1>
          {lead && <div className="lead">{lead}</div>}
        </div>
        <div className="row wrap">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Card({ title, actions, children }: { title?: string; actions?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={title && id}>
      {(title || actions) && (
        <header>
          {title && <h2 id={id}>{title}</h2>}
          {actions}
        </header>
      )}
      {children}
    </section>
  );
}

/** A column's heading. One that starts with # is over numbers, and one in (brackets) is only read aloud. */
export function Table({ columns, corner, children }: { columns: string[]; corner?: ReactNode; children: ReactNode }) {
  // On a phone, the style sheet writes each heading above its cells.
  const headings = columns.map((column, i) => [
    `--column-${i + (corner ? 2 : 1)}`,
    column.startsWith("(") ? "none" : JSON.stringify(column.replace(/^#/, "")),
  ]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to be able to scroll it
    <div className="table" tabIndex={0}>
      <table style={{ "--column-1": "none", ...Object.fromEntries(headings) }}>
        <thead>
          <tr>
            {corner && <td className="corner">{corner}</td>}
            {columns.map((column) => (
              <th key={column} scope="col" className={column.startsWith("#") ? "number" : undefined}>
                <span className={column.startsWith("(") ? "unseen" : undefined}>{column.replace(/^#|[()]/g, "")}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Count({ value }: { value: number }) {
  return <td className={value === 0 ? "number faint" : "number"}>{value.toLocaleString()}</td>;
}

export const plural = (count: number, noun: string) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

interface PagedListProps<T> {
  paged: Paged<T>;
  empty: ReactNode;
  /** Tells its pager from others on the page. */
  label?: string;
  children: (items: T[]) => ReactNode;
}

export function PagedList<T>({ paged: { query, number, back, forward }, empty, label, children }: PagedListProps<T>) {
  return (
    <>
      <Loaded query={query}>{({ items }) => (items.length > 0 ? children(items) : empty)}</Loaded>
      {(number > 1 || query.data?.next) && (
        <nav className="pager" aria-label={label ? `Pages of ${label}` : "Pages"}>
          <Button icon={ChevronLeft} label="Previous page" disabled={!back} onClick={back} />
          Page {number}
          <Button icon={ChevronRight} label="Next page" disabled={!forward} onClick={forward} />
        </nav>
      )}
    </>
  );
}
