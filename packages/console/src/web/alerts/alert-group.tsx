import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { session } from "../page.js";
import { Entry } from "./alert-entry.js";
import { COLLAPSED_ENTRIES, SETTLE_MS } from "./alert-order.js";
import { useSeenTimes } from "./use-seen-times.js";

interface Props {
  readonly groupKey: string;
  /** The groups have not moved for long enough that a tap on this one is meant for it. */
  readonly settled: boolean;
}

/** The open alerts of one robot and name. Its button is below them, so reaching it scrolls past all that it clears. */
export function AlertGroup({ groupKey: key, settled }: Props): VNode {
  const { replica } = session;
  const alert = replica.alerts.get(key)!;
  const name = alert.name ?? "Other alerts";
  const [expanded, setExpanded] = useState(false);
  const shown = expanded ? alert.entries : alert.entries.slice(0, COLLAPSED_ENTRIES);
  const shownCount = shown.reduce((sum, { count }) => sum + count, 0);
  const item = useRef<HTMLLIElement>(null);
  const seenAtMs = useSeenTimes(item, alert.entries);
  const tappedAtMs = useRef(Number.NEGATIVE_INFINITY);
  const acknowledge = ({ currentTarget, detail, timeStamp }: MouseEvent): void => {
    // The keyboard's focus follows its group, so only a pointer can hit the wrong one. A group that has further entries
    // is still there for the second half of a double tap.
    if (detail > 0 && (!settled || timeStamp - tappedAtMs.current < SETTLE_MS)) return;
    tappedAtMs.current = timeStamp;
    // An entry that came during the press, or out of sight, has not been read.
    const read = shown.filter(({ first }) => timeStamp - (seenAtMs.get(first) ?? timeStamp) >= SETTLE_MS);
    // The button is about to be removed, and the keyboard's focus would be lost with it.
    (currentTarget as HTMLElement).closest("section")!.focus({ preventScroll: true });
    session.send({ type: "acknowledge", key, entries: read.map(({ last }) => last) });
  };
  const named = replica.names.length > 1 || replica.names[0] !== alert.robot;
  const elsewhere = replica.localRobot(alert.robot) ? undefined : replica.remoteRobots.get(alert.robot)?.receiver;
  return (
    <li ref={item} class="alert" data-key={key}>
      <div class="row">
        <bdi class="alert-name" role="alert">
          {name}
        </bdi>
        {alert.count > 1 && <span class="alert-count">×{alert.count}</span>}
        {named && <bdi class="muted">{alert.robot}</bdi>}
        {elsewhere && (
          <span class="muted">
            at <bdi>{elsewhere}</bdi>
          </span>
        )}
      </div>
      {shown.map((entry) => (
        <Entry key={entry.first} name={alert.name} entry={entry} />
      ))}
      <div class="row alert-foot">
        {alert.entries.length > COLLAPSED_ENTRIES && (
          <button type="button" class="quiet" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
            {expanded ? "Show fewer" : `Show ${alert.count - shownCount} older`}
          </button>
        )}
        <button
          type="button"
          class="acknowledge"
          aria-label={`Acknowledge ${name}`}
          hidden={!session.hasRole("driver")}
          aria-disabled={!settled}
          disabled={!session.live}
          onClick={acknowledge}
        >
          Acknowledge{shownCount < alert.count && ` these ${shownCount}`}
        </button>
      </div>
    </li>
  );
}
