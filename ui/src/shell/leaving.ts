// Asks before unsaved work is left behind: by a link, the Back button, a reload or closing the tab.

import { useLayoutEffect } from "react";

/** The address of the page that holds unsaved work. */
let guarded: string | undefined;

export const mayLeave = () =>
  guarded === undefined || confirm("This workflow has changes that are not saved. Leave and lose them?");

/** Lets the next navigation through, for when the work has just been saved or given up. */
export function dropGuard() {
  guarded = undefined;
}

export function useGuard(unsaved: boolean) {
  useLayoutEffect(() => {
    if (unsaved) guarded = location.pathname + location.search;
    return dropGuard;
  });
}

/** Has to run before the router starts listening, so that it can keep a step back from it. */
export function watchLeaving() {
  addEventListener("beforeunload", (event) => guarded !== undefined && event.preventDefault());
  addEventListener("popstate", (event) => {
    if (guarded === location.pathname + location.search || mayLeave()) return;
    event.stopImmediatePropagation();
    history.pushState(null, "", guarded);
  });
}
