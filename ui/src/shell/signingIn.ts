// Signing in and out. A token or a session replaces the one in use only once the server has accepted it.

import { queryOptions } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { fixed, queryClient } from "../api/queries";
import type { paths } from "../api/schema";
import { bySession, getToken, headersFor, setToken } from "../api/token";
import { toast } from "../components/toasts";

// The app's own client would add the stored token.
const bare = createClient<paths>({ baseUrl: `${location.origin}/api/v1` });

const unreachable = "The server cannot be reached.";

const readSession = (token: string) =>
  bare.GET("/session", { headers: headersFor(token), signal: AbortSignal.timeout(15_000) }).catch(() => {
    throw new Error(unreachable);
  });

export async function signIn(token: string) {
  if (token !== bySession && !/^[ -~]+$/.test(token)) {
    throw new Error("A token holds only ASCII letters, digits and signs.");
  }
  const { data, error, response } = await readSession(token);
  if (response.status === 401) {
    throw new Error(
      token === bySession
        ? "The browser has not kept the sign-in. Allow cookies for this site, and try again."
        : "The server does not know this token, or it has expired or been revoked.",
    );
  }
  if (!data) throw new Error(error?.detail ?? unreachable);
  if (!data.permissions.includes("read")) throw new Error("A client's token is for programs, and cannot use this app.");
  setToken(token);
  queryClient.setQueryData(failureQuery.queryKey, null);
}

/** Where to sign in through the server's provider, or null if it has none. A session that is still open is taken up. */
export const providerQuery = queryOptions({
  queryKey: ["provider"],
  queryFn: async () => {
    const { data, error } = await readSession(bySession);
    if (data && getToken() === null) setToken(bySession);
    return error?.signInUrl ?? null;
  },
  refetchInterval: (query) => (query.state.error ? 2000 : false),
});

/** Why the address with which the app was opened has not signed the user in. */
export const failureQuery = queryOptions({
  queryKey: ["sign-in failure"],
  queryFn: (): string | null => null,
  ...fixed,
});

const failures: Record<string, string> = {
  noRole: "Your account has no role here, or its address is not verified. Ask an admin of this server for access.",
  refused: "The provider has refused the sign-in.",
  expired: "The sign-in took too long, or was begun in another browser. Try again.",
  unavailable: "The provider cannot be reached just now. Try again shortly.",
};

/** Acts on an address that ends in #token=TOKEN, or in what the server adds after a sign-in, and takes that out of the history. */
export async function signInFromAddress() {
  const [, name, value = ""] = /^#(token|signedIn|signInFailed)(?:=(.*))?$/.exec(location.hash) ?? [];
  if (!name) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  try {
    if (name === "signInFailed") {
      throw new Error(
        Object.hasOwn(failures, value) ? failures[value] : "The sign-in failed. The server's log says why.",
      );
    }
    // A + in a token is a plus, and no space.
    const token = new URLSearchParams(`token=${value.replaceAll("+", "%2B")}`).get("token") ?? "";
    await signIn(name === "token" ? token : bySession);
  } catch (error) {
    const reason = `${name === "token" ? "The link did not sign you in. " : ""}${(error as Error).message}`;
    if (getToken() === null) queryClient.setQueryData(failureQuery.queryKey, reason);
    else toast(`${reason} You are still signed in as before.`, true);
  }
}

/** Also ends a session that a token has been used in place of, which would otherwise take over. */
export async function signOut() {
  const reply = await bare.DELETE("/session").catch(() => undefined);
  if (getToken() === bySession && !reply?.response.ok && reply?.response.status !== 401) {
    throw new Error("The server could not end the session, so you are still signed in.");
  }
  sessionStorage.clear(); // tests, which may hold real data
  setToken(null);
}
