import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { degrees, duration, fieldsOf, wallClock } from "../format.js";
import type { AlertRow, StillRow } from "../messages.js";
import { paint } from "../picture/paint.js";
import { preferences } from "../preferences.js";
import { useSession } from "../use-session.js";
import { SETTLE_MS } from "./alert-order.js";

function Still({ still, nowMs }: { readonly still: StillRow; readonly nowMs: number }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const palette = preferences.palette.value;
  useLayoutEffect(() => {
    const pixels = Uint8Array.from(atob(still.tones), (char) => char.charCodeAt(0));
    paint(canvas.current!, { ...still, pixelFormat: "gray", pixels }, palette);
  }, [still, palette]);
  return (
    <figure class="still">
      <canvas ref={canvas} />
      <figcaption>{duration(nowMs - still.atMs)}</figcaption>
    </figure>
  );
}

/** The sender's own hot-spot alert is put in words, in the viewer's scale. */
function describe({ name, data }: AlertRow): string {
  const { value, unit, threshold, stream } = (data ?? {}) as Record<string, unknown>;
  if (name === "hot-spot" && unit === "C" && typeof value === "number" && typeof threshold === "number") {
    const scale = preferences.scale.value;
    return `${degrees(value, scale)}, above ${degrees(threshold, scale)}${typeof stream === "string" ? `, in ${stream}` : ""}`;
  }
  if (data === null) return "";
  return fieldsOf(data)
    .map(([field, text]) => (field ? `${field} ${text}` : text))
    .join(" · ");
}

interface Props {
  readonly lineKey: string;
  /** The lines have stood still for long enough that a tap on this one is meant for it. */
  readonly settled: boolean;
}

export function AlertLine({ lineKey: key, settled }: Props): VNode {
  const session = useSession();
  const { nowMs, mirror } = session;
  const [alert, still] = [mirror.alerts.get(key)!, mirror.stills.get(key)];
  const name = alert.name ?? "Other alerts";
  const tappedAtMs = useRef(Number.NEGATIVE_INFINITY);
  const acknowledge = ({ currentTarget, detail, timeStamp }: MouseEvent): void => {
    // The keyboard's focus follows its line, so only a pointer can hit the wrong one. A line that has had another alert
    // outlasts the first half of a double tap.
    if (detail > 0 && (!settled || timeStamp - tappedAtMs.current < SETTLE_MS)) return;
    tappedAtMs.current = timeStamp;
    // The button is about to go, and the keyboard's place with it.
    (currentTarget as HTMLElement).closest("section")!.focus({ preventScroll: true });
    session.send({ type: "acknowledge", key, through: alert.through });
  };
  const named = mirror.robots.size > 1 || !mirror.robots.has(alert.robot);
  return (
    <li class="alert" data-key={key}>
      {still && <Still still={still} nowMs={nowMs} />}
      <div class="alert-text">
        <div class="row">
          <bdi class="alert-name" role="alert">
            {name}
          </bdi>
          {alert.count > 1 && <span class="alert-count">×{alert.count}</span>}
          {named && <bdi class="muted">{alert.robot}</bdi>}
        </div>
        <bdi class="alert-data">{describe(alert)}</bdi>
        <div class="row alert-foot">
          <span class="alert-age">
            {duration(nowMs - alert.atMs)} ago
            {alert.raisedAt && <time dateTime={alert.raisedAt}>{wallClock(new Date(alert.raisedAt), new Date())}</time>}
            {alert.count > 1 && <small>first {duration(nowMs - alert.firstAtMs)} ago</small>}
          </span>
          <button
            type="button"
            class="acknowledge"
            aria-label={`Acknowledge ${name}`}
            aria-disabled={!settled}
            disabled={!session.live}
            onClick={acknowledge}
          >
            Acknowledge
          </button>
        </div>
      </div>
    </li>
  );
}
