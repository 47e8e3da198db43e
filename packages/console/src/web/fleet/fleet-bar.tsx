import type { VNode } from "preact";
import type { ClusterUpdate } from "../messages.js";
import { session } from "../page.js";
import { describeOld, isolated } from "../receivers.js";

function ClusterState({ cluster }: { readonly cluster: ClusterUpdate }): VNode {
  const { name, connected, robotsCurrent, unlisted } = cluster;
  const { peers, live } = session;
  const old = describeOld("Rows", peers);
  const faults = [
    live && !connected && (old ? "No broker." : "No broker, so other receivers cannot be reached."),
    live && connected && !robotsCurrent && "JetStream is not answering, so robots may be missing.",
    old,
    unlisted > 0 && `${unlisted} more robots are not listed.`,
  ].filter(Boolean);
  const others = peers.size === 1 ? "1 other receiver" : `${peers.size} other receivers`;
  const text = faults.join(" ") || `At ${isolated(name)}, with ${others}`;
  return (
    <p class={`cluster-state ${faults.length > 0 ? "warn" : "muted"}`} data-old={old !== undefined} title={text}>
      {text}
    </p>
  );
}

/** The search, and the state of the other receivers. Its height is fixed, so that no news moves the list. */
export function FleetBar({ found, total }: { readonly found: number; readonly total: number }): VNode {
  const { cluster } = session.replica;
  return (
    <div class="fleet-bar" data-cluster={cluster !== undefined}>
      <div class="row">
        <input
          type="search"
          class="fleet-search"
          aria-label="Search robots and alerts"
          placeholder={cluster ? "Robot, receiver or condition" : "Robot or condition"}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          value={session.search}
          onInput={({ currentTarget }) => session.setSearch(currentTarget.value)}
        />
        {session.search.trim() !== "" && (
          <span class="fleet-found muted" role="status">
            {found} of {total}
          </span>
        )}
      </div>
      {cluster && <ClusterState cluster={cluster} />}
    </div>
  );
}
