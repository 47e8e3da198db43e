import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { degrees, duration, fieldsOf, type Scale } from "../format.js";
import type { ValueRow } from "../messages.js";
import { session } from "../page.js";
import { preferences } from "../preferences.js";
import type { Detail, Series } from "../state-replica.js";
import type { Span } from "./span.js";
import { Sparkline } from "./sparkline.js";

const MAX_FIELDS = 12;

interface Props {
  readonly row: ValueRow;
  readonly series: Series | undefined;
  readonly span: Span;
  readonly current: boolean;
}

function isThermalRange({ name, value }: ValueRow): boolean {
  return /^thermal($|\.)/.test(name) && typeof value === "object" && value !== null && "maxEarlierMs" in value;
}

/** For the sender's own thermal range, only the temperatures are listed: the picture already marks the hottest pixel. */
function linesOf(row: ValueRow, scale: Scale): [field: string, text: string][] {
  const fields = new Map(fieldsOf(row.value));
  if (!isThermalRange(row)) return [...fields];
  const inUnits = (text = ""): string => (fields.get("unit") === "C" ? degrees(Number(text), scale) : text);
  return ["max", "mean", "min"].map((field) => [field, inUnits(fields.get(field))]);
}

function useInView(element: RefObject<Element | null>): boolean {
  const [inView, setInView] = useState(false);
  useLayoutEffect(() => {
    const observer = new IntersectionObserver((entries) => setInView(entries.at(-1)!.isIntersecting));
    observer.observe(element.current!);
    return () => observer.disconnect();
  }, [element]);
  return inView;
}

function Value({ row, series, span, current }: Props): VNode {
  const { nowMs } = session;
  const scale = preferences.scale.value;
  const lines = useMemo(() => linesOf(row, scale), [row, scale]);
  const inDegrees = isThermalRange(row) && (row.value as { unit?: unknown }).unit === "C";
  const [expanded, setExpanded] = useState(false);
  const item = useRef<HTMLLIElement>(null);
  // All plots are due in the same tick, and hundreds of them would hold up the picture and the keys.
  const plotted = useInView(item) && series;
  const bare = lines.length === 1 && lines[0]![0] === "";
  const cells = ([field, text]: [string, string]): VNode => (
    <>
      <bdi class="value">{text}</bdi>
      <span>
        {plotted && <Sparkline series={plotted} field={field} span={span} scale={inDegrees ? scale : undefined} />}
      </span>
    </>
  );
  return (
    <li ref={item} class="card-item reading" data-name={row.name} data-current={current}>
      <div>
        <bdi class="name">{row.name}</bdi>
        {bare && cells(lines[0]!)}
        <span class="age">
          {row.stalled && <b>stalled </b>}
          {duration(nowMs - row.atMs)}
        </span>
      </div>
      {!bare &&
        lines.slice(0, expanded ? undefined : MAX_FIELDS).map((line) => (
          <div key={line[0]} class="field">
            <bdi>{line[0]}</bdi>
            {cells(line)}
          </div>
        ))}
      {lines.length > MAX_FIELDS && (
        <button type="button" class="quiet" aria-expanded={expanded} onClick={() => setExpanded(!expanded)}>
          {expanded ? "Show fewer" : `Show ${lines.length - MAX_FIELDS} more fields`}
        </button>
      )}
    </li>
  );
}

/** `current` says that new values can arrive. A control's state does not expire, since it may come only on a change. */
export function Telemetry({ detail, span, current }: { detail: Detail; span: Span; current: boolean }): VNode {
  const rows = [...detail.values.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const states = new Set([...detail.controls.values()].map(({ control }) => control.state));
  const holds = (row: ValueRow): boolean =>
    current &&
    !row.stalled &&
    !row.earlierRun &&
    (states.has(row.name) || session.nowMs - row.earliestMs <= row.staleAfterMs);
  return (
    <section class="card telemetry" aria-label="Telemetry">
      <header>
        <h2>Telemetry</h2>
        <span class="muted">{rows.length === 0 ? "none yet" : `last ${(span.to - span.from) / 60} min`}</span>
      </header>
      <ul>
        {rows.map((row) => (
          <Value key={row.name} row={row} series={detail.series.get(row.name)} span={span} current={holds(row)} />
        ))}
      </ul>
    </section>
  );
}
