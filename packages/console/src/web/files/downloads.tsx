import type { VNode } from "preact";
import { session } from "../page.js";
import type { Transfer } from "./transfer-store.js";
import { percentOf, statusOf, titleOf } from "./transfer-text.js";

function Download({ transfer }: { readonly transfer: Transfer }): VNode {
  const { robots } = session.replica;
  const [title, running] = [titleOf(transfer), transfer.state === "running"];
  const verb = running ? "Cancel" : "Clear";
  return (
    <li class="card-item download" data-transfer={transfer.state}>
      <div class="download-name">
        <bdi>{title}</bdi> {robots.size > 1 && <bdi class="muted">{transfer.robot}</bdi>}
      </div>
      <button
        type="button"
        class="quiet"
        aria-label={`${verb} ${title}`}
        onClick={() => session.transfers.remove(transfer)}
      >
        {verb}
      </button>
      <span class={transfer.state === "failed" ? "download-status warn" : "download-status muted"}>
        {statusOf(transfer, robots.get(transfer.robot)?.link === "up")}
      </span>
      {running && <progress max={100} value={percentOf(transfer)} aria-label={title} />}
    </li>
  );
}

/** This page's downloads and photos, from every robot. */
export function Downloads(): VNode | null {
  const { rows } = session.transfers;
  if (rows.length === 0) return null;
  return (
    <section class="card downloads" aria-label="Downloads">
      <header>
        <h2>Downloads</h2>
        {rows.some(({ state }) => state === "running") && <span class="muted">keep this page open</span>}
      </header>
      <ul>
        {rows.map((transfer) => (
          <Download key={transfer.id} transfer={transfer} />
        ))}
      </ul>
    </section>
  );
}
