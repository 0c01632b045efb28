// What a page shows in place of its content, or above it.

import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";

export function Loading() {
  return (
    <div className="state loading" role="status">
      <LoaderCircle className="spin" />
      Loading…
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="state">
      <span className="state-icon">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Failure({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <Empty icon={CircleAlert} title="This could not be loaded">
      <p role="alert">{error.message}</p>
      <Button onClick={retry}>Try again</Button>
    </Empty>
  );
}

/** Shows a query's data once there is some, and goes on showing it if a refresh fails. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  // The failure stays in view while the query tries again.
  const error = query.error ?? query.failureReason;
  return error ? <Failure error={error} retry={() => query.refetch()} /> : <Loading />;
}

const noticeIcons = { running: Info, waiting: TriangleAlert, failed: CircleAlert };

interface NoticeProps {
  tone: keyof typeof noticeIcons;
  actions?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone, actions, children }: NoticeProps) {
  const Icon = noticeIcons[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === "failed" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
      {actions}
    </div>
  );
}
