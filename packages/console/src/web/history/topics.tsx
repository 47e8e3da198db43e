import type { VNode } from "preact";
import { duration, fileSize } from "../format.js";
import type { TopicRow } from "../messages.js";
import { session } from "../page.js";

/** A topic such as a map is rightly old, so only a stall or an outage marks one. `current` says that new values can arrive. */
export function Topics({ topics, current }: { topics: ReadonlyMap<string, TopicRow>; current: boolean }): VNode {
  const rows = [...topics.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  return (
    <section class="card topics" aria-label="Topics">
      <header>
        <h2>Topics</h2>
      </header>
      <ul>
        {rows.map(({ name, schemaName, bytes, atMs, stalled }) => (
          <li key={name} class="card-item topic" data-name={name} data-current={current && !stalled}>
            <bdi class="name">{name}</bdi>
            <span class="age">
              {stalled && <b>stalled </b>}
              {duration(session.nowMs - atMs)}
            </span>
            <bdi class="muted">{schemaName}</bdi>
            <span class="muted">{fileSize(bytes)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
