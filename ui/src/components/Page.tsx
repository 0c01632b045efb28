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
        <div className="row">{actions}</div>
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
export function Table({ columns, children }: { columns: string[]; children: ReactNode }) {
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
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
  children: (items: T[]) => ReactNode;
}

export function PagedList<T>({ paged: { query, number, back, forward }, empty, children }: PagedListProps<T>) {
  return (
    <>
      <Loaded query={query}>{({ items }) => (items.length > 0 ? children(items) : empty)}</Loaded>
      {(number > 1 || query.data?.next) && (
        <nav className="pager" aria-label="Pages">
          <Button icon={ChevronLeft} label="Previous page" disabled={!back} onClick={back} />
          Page {number}
          <Button icon={ChevronRight} label="Next page" disabled={!forward} onClick={forward} />
        </nav>
      )}
    </>
  );
}
