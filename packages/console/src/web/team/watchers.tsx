import type { VNode } from "preact";
import { session } from "../page.js";

/** Lists who has this robot on a page. With the single token there are no names to list. */
export function Watchers({ robot }: { readonly robot?: string }): VNode | null {
  const { user } = session.hello!;
  if (!user.named) return null;
  const { watchers, leases } = session.replica;
  const driver = leases.find((lease) => lease.robot === robot)?.user;
  return (
    <section class="card watchers" aria-label="Watching">
      <header>
        <h2>Watching</h2>
        {!session.live && <span class="warn">not known now</span>}
      </header>
      <ul class="card-item">
        {watchers.map(({ name, role, pages }) => (
          <li key={name} class="row" data-driving={name === driver}>
            <bdi class="clipped">{name}</bdi>
            <span class="muted">
              {[name === user.name && "you", role, name === driver && "has control", pages > 1 && `${pages} pages`]
                .filter(Boolean)
                .join(" · ")}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
