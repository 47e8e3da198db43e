import type { VNode } from "preact";
import { session } from "../page.js";
import type { RobotSummary } from "../robot-summaries.js";

/** The search finds them all. */
const MAX_NAMED = 12;

/** Names the robots whose stop is not known to have taken effect. It lies over the list, so that it moves no row. */
export function Unconfirmed({ robots }: { readonly robots: readonly RobotSummary[] }): VNode | null {
  const waiting = robots.filter(({ stop }) => stop && !stop.done);
  if (waiting.length === 0) return null;
  return (
    <section class="card unconfirmed" aria-label="Unconfirmed stops" data-count={waiting.length}>
      <div class="row">
        <b role="status">
          {waiting.length === 1 ? "1 robot has" : `${waiting.length} robots have`} not confirmed the stop
        </b>
        <button type="button" onClick={() => session.setSearch("unconfirmed")}>
          List them
        </button>
      </div>
      <ul>
        {waiting.slice(0, MAX_NAMED).map(({ name }) => (
          <li key={name}>
            <bdi>{name}</bdi>
          </li>
        ))}
        {waiting.length > MAX_NAMED && <li class="muted">and {waiting.length - MAX_NAMED} more</li>}
      </ul>
    </section>
  );
}
