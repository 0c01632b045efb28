// The API token, kept in this browser until the user signs out.

import { useSyncExternalStore } from "react";

const storageKey = "bide.token";
const listeners = new Set<() => void>();

export const getToken = () => localStorage.getItem(storageKey);

export function setToken(token: string | null) {
  if (token === null) localStorage.removeItem(storageKey);
  else localStorage.setItem(storageKey, token);
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  addEventListener("storage", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("storage", listener);
  };
}

export const useToken = () => useSyncExternalStore(subscribe, getToken);

/** Takes the token out of an address that ends in #token=TOKEN, and out of the browser's history. */
export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return;
  // A + in a token is a plus, and no space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  history.replaceState(history.state, "", location.pathname + location.search);
  if (token) setToken(token);
}
