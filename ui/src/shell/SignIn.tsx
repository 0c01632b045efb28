import { useMutation } from "@tanstack/react-query";
import { api, hasStatus, ok } from "../api/client";
import { setToken } from "../api/token";
import { Button } from "../components/Button";
import { Input } from "../components/inputs";
import { Notice } from "../components/states";
import logo from "./logo.svg?no-inline";

async function signIn(typed: string) {
  // People also paste the whole link, or the header.
  const token = typed.trim().replace(/^.*#token=|^Bearer\s+/i, "");
  if (!/^[ -~]+$/.test(token)) throw new Error("A token holds only ASCII letters, digits and signs.");
  await ok(api.GET("/session", { headers: { Authorization: `Bearer ${token}` } }));
  setToken(token);
}

export function SignIn() {
  const { mutate, error, isPending } = useMutation({ mutationFn: signIn });
  return (
    <main className="sign-in">
      <form
        className="card"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(String(new FormData(event.currentTarget).get("token")));
        }}
      >
        <img src={logo} alt="" width={44} height={44} />
        <h1>Sign in to Bide</h1>
        <p className="muted">
          Open the link that <code>bide serve</code> printed, or enter the token: the value of <code>BIDE_TOKEN</code>,
          or else the file <code>token</code> in the server's data folder.
        </p>
        <Input label="Token" name="token" type="password" autoComplete="current-password" required autoFocus />
        {error && (
          <Notice tone="failed">
            {hasStatus(error, 401) ? "The server does not know this token." : error.message}
          </Notice>
        )}
        <Button type="submit" look="primary" disabled={isPending}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
