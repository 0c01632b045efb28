// An outside call at which a test has stopped, and the reply that it is to get.

import { Globe, Unplug } from "lucide-react";
import { useState } from "react";
import { parseJson, readTypedJson } from "../../api/json";
import type { TestCall } from "../../api/types";
import { Ask, type Values } from "../../components/Ask";
import { Button } from "../../components/Button";
import { Input, JsonInput } from "../../components/inputs";
import { OnceButton } from "../../components/OnceButton";
import { Json } from "../../components/values";
import { MoveForm } from "./MoveForm";
import type { Reply } from "./script";
import type { Test } from "./useTest";

/** What starts as JSON has to be JSON. Anything else is text. */
const readBody = (text: string) => (/^\s*[[{]|^$/.test(text) ? readTypedJson(text) : text);

interface ReplyKind {
  /** The one box of the form. A call that is only accepted has none. */
  label?: string;
  placeholder?: string;
  read: (text: string, value: Values) => Reply;
}

const accepted: ReplyKind = { read: () => ({}) };

const kinds: Record<string, ReplyKind> = {
  http: {
    label: "Body (JSON or text)",
    read: (text, value) => ({ status: Number(value("status")), body: readBody(text) }),
  },
  "ai.chat": { label: "The model's answer", placeholder: "", read: (text) => ({ text }) },
  "ai.classify": { label: "Class", placeholder: "", read: (text) => ({ class: text.trim() }) },
  sql: { label: "Rows (JSON)", placeholder: "[]", read: (text) => ({ rows: parseJson(text.trim() || "[]") }) },
  email: accepted,
  "mqtt.publish": accepted,
};

const anyKind: ReplyKind = { label: "The node's output (JSON)", read: (text) => ({ output: readTypedJson(text) }) };

export function PendingCall({ call, test }: { call: TestCall; test: Test }) {
  const kind = kinds[call.type] ?? anyKind;
  const [pin, setPin] = useState(false);
  const [asking, setAsking] = useState(false);
  return (
    <article className="wait pending-call" data-tone="running" aria-label={`Call at ${call.node}`}>
      <header>
        <Unplug />
        <h3>{call.node}</h3>
        <span className="muted">Needs a reply</span>
      </header>
      <details>
        <summary>
          <code>{call.summary}</code>
        </summary>
        <Json value={call.sent} />
      </details>
      <MoveForm busy={test.busy} act={(value) => test.reply(call, kind.read(value("reply"), value), pin)}>
        <div className="reply-fields">
          {call.type === "http" && (
            <Input label="Status" name="status" type="number" min={200} max={599} defaultValue={200} required />
          )}
          {kind.label && <JsonInput label={kind.label} name="reply" rows={1} placeholder={kind.placeholder ?? "{}"} />}
        </div>
        <label className="row check">
          <input type="checkbox" checked={pin} onChange={({ target }) => setPin(target.checked)} /> Pin it for every
          call of this node
        </label>
        <footer className="row wrap">
          <OnceButton type="submit" look="primary">
            {kind.label ? "Reply" : "Accept"}
          </OnceButton>
          <OnceButton onClick={() => test.reply(call, { error: "connection refused" }, pin)}>Fail</OnceButton>
          <Button icon={Globe} onClick={() => setAsking(true)}>
            Call for real
          </Button>
        </footer>
      </MoveForm>
      {asking && (
        <Ask
          title={`Make the call of ${call.node} for real?`}
          confirm="Make the call"
          danger
          onClose={() => setAsking(false)}
          act={async () => void (await test.callForReal(call, pin))}
        >
          <code>{call.summary}</code>
          <p>
            This one call goes out with the server's secrets, and has its real effects. Its result is kept as the reply,
            so it is not made again.
          </p>
        </Ask>
      )}
    </article>
  );
}
