import type { Wait } from "../api/types";
import { plural } from "../components/Page";
import { Badge, JsonLine } from "../components/values";
import { Time } from "../time/clock";

/** How each approver has answered so far. Only an admin is given their links. */
export function Votes({ wait: { approvers = [], form } }: { wait: Wait }) {
  return (
    <ul className="votes">
      {approvers.map(({ name, vote, resumeUrl }) => (
        <li key={name} className="row wrap">
          <bdi>{name}</bdi>
          {vote ? (
            <>
              <Badge tone="running">{vote.choice}</Badge>
              <span className="muted">
                <Time at={vote.decidedAt} />
              </span>
              {Object.keys(vote.fields ?? {}).length > 0 && <JsonLine value={vote.fields} />}
            </>
          ) : (
            <span className="muted">has not answered</span>
          )}
          {!vote && resumeUrl && (
            <a href={resumeUrl} target="_blank" rel="noreferrer">
              Open their page
            </a>
          )}
        </li>
      ))}
      {form?.quorum !== undefined && (
        <li className="muted">
          “{form.choices[0]}” needs {plural(form.quorum, "vote")}
        </li>
      )}
    </ul>
  );
}
