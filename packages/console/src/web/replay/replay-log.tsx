import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { describeAlert } from "../alerts/alert-entry.js";
import type { LogName, LogRow, ReplayAction, ReplayState } from "../messages.js";
import { session } from "../page.js";
import type { PanelProps } from "../panel.js";
import { position } from "./position.js";
import "./replay-log.css";

const TITLES: Readonly<Record<LogName, string>> = {
  alerts: "Alerts",
  events: "Events",
  commands: "Commands",
  audit: "Audit",
};

/** What happened in the whole run, before and after the position. A row pauses the replay at its moment. */
export function ReplayLog({ state, act }: PanelProps<ReplayState, ReplayAction>): VNode {
  const { robot, nowMs } = session;
  const [name, setName] = useState<LogName>("alerts");
  const list = useRef<HTMLOListElement>(null);
  const { rows, start, total, earlierAtMs, laterAtMs, omitted } = state.logs[name];
  const current = rows.findLastIndex(({ atMs }) => atMs <= nowMs);
  const names = (Object.keys(TITLES) as LogName[]).filter(
    (each) => each !== "audit" || each === name || state.logs.audit.total > 0,
  );
  const pauseAt = (toMs: number) => (): void => act({ type: "pause_at", toMs });
  const timeOf = (ms: number): string => position(ms, state.durationMs);
  useLayoutEffect(() => revealCurrent(list.current!), [name, robot, start, current]);

  const line = (row: LogRow, index: number): VNode => (
    <li key={`${name} ${start + index}`}>
      <button type="button" data-tone={row.tone} aria-current={index === current} onClick={pauseAt(row.atMs)}>
        <span class="replay-log-time">{timeOf(row.atMs)}</span>
        <span>
          {robot === undefined && row.robot !== null && <bdi class="replay-log-robot">{row.robot}</bdi>}{" "}
          <bdi>{row.data === undefined ? row.text : `${row.text} ${describeAlert(row.text, row.data)}`}</bdi>{" "}
          {row.detail && <b>{row.detail}</b>}{" "}
          {row.repeats > 0 && <small>{`and ${row.repeats} more by ${timeOf(row.lastAtMs)}`}</small>}
        </span>
      </button>
    </li>
  );
  const turnPage = (toMs: number | null, label: string): VNode | false =>
    toMs !== null && (
      <li key={label}>
        <button type="button" class="muted" onClick={pauseAt(toMs)}>
          {label}
        </button>
      </li>
    );
  return (
    <section class="card column replay-log" aria-label="What happened">
      <header>
        <fieldset class="segmented" aria-label="List">
          {names.map((each) => (
            <button key={each} type="button" aria-pressed={each === name} onClick={() => setName(each)}>
              {TITLES[each]}
            </button>
          ))}
        </fieldset>
        <span class="muted">in this run</span>
      </header>
      <ol ref={list}>
        {turnPage(earlierAtMs, `${start} earlier`)}
        {rows.map(line)}
        {turnPage(laterAtMs, `${total - start - rows.length} later`)}
        {total === 0 && <li class="replay-log-note muted">None</li>}
        {omitted > 0 && laterAtMs === null && (
          <li class="replay-log-note warn">The list is full: {omitted} more of the whole run are left out.</li>
        )}
      </ol>
      <p class="replay-legend muted">
        <span>
          <i class="seek-alert" /> alert <i class="seek-outage" /> outage <i class="seek-close" /> closed
        </span>
        <span class="replay-keys">N, P: next, previous alert</span>
      </p>
    </section>
  );
}

/** Scrolls the list alone, where `scrollIntoView` would also take the page away from the picture. */
function revealCurrent(list: HTMLElement): void {
  const row = list.querySelector('[aria-current="true"]')?.getBoundingClientRect();
  const { top, bottom } = list.getBoundingClientRect();
  if (!row) list.scrollTop = 0;
  else if (row.bottom <= top + 1 || row.top >= bottom - 1) list.scrollTop += row.top - (top + bottom - row.height) / 2;
  else list.scrollTop += Math.min(row.top - top, Math.max(0, row.bottom - bottom));
}
