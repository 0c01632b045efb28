import { Rocket } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, ok } from "../api/client";
import { readTypedJson } from "../api/json";
import type { Workflow } from "../api/types";
import { AskButton } from "../components/Ask";
import { JsonInput } from "../components/inputs";
import { randomName } from "../model/names";

/** Starts a real run of what is published. */
export function StartRun({ workflow: { name } }: { workflow: Workflow }) {
  const [, navigate] = useLocation();
  // Sent again after a lost reply, it starts no second run.
  const [key] = useState(randomName);
  return (
    <AskButton
      needs="startRuns"
      button={{ icon: Rocket, label: "Start a live run" }}
      title={`Start a live run of ${name}`}
      confirm="Start"
      act={async (value) => {
        const params = { path: { name }, header: { "Idempotency-Key": key } };
        const { id } = await ok(
          api.POST("/workflows/{name}/runs", { params, body: { input: readTypedJson(value("input")) } }),
        );
        navigate(`/runs/${id}`);
        return undefined;
      }}
    >
      <p>It runs the published revision, not the draft, and makes its outside calls for real.</p>
      <JsonInput label="Input (JSON)" name="input" />
    </AskButton>
  );
}
