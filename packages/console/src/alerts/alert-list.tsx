import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { degrees, duration, fieldsOf } from "../format.js";
import type { AlertRow, StillRow } from "../messages.js";
import { paint } from "../picture/paint.js";
import { preferences } from "../preferences.js";
import type { Session } from "../session.js";
import { useSession } from "../use-session.js";
import { Chime } from "./chime.js";
import { type AlertLine, linesOf } from "./left-over.js";

/** The rest move up as these are acknowledged. */
const MAX_SHOWN = 50;

const chime = new Chime();

/** Oldest line first, so that a new one never moves a button from under the pointer. */
export function openAlerts(session: Session): AlertLine[] {
  return [...session.leftOver.lines, ...linesOf(session.mirror).sort((a, b) => Number(a.key) - Number(b.key))];
}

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

function Line({ line: { key, alert, still } }: { readonly line: AlertLine }): VNode {
  const session = useSession();
  const { nowMs, mirror } = session;
  const name = alert.name ?? "Other alerts";
  const acknowledge = ({ currentTarget }: Event): void => {
    // The button is about to go, and the keyboard's place with it.
    (currentTarget as HTMLElement).closest("section")!.focus({ preventScroll: true });
    if (!session.leftOver.acknowledge(key)) session.send({ type: "acknowledge", key, through: alert.through });
  };
  const named = mirror.robots.size > 1 || !mirror.robots.has(alert.robot);
  return (
    <li class="alert">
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
            {alert.count > 1 && <small>first {duration(nowMs - alert.firstAtMs)} ago</small>}
          </span>
          <button
            type="button"
            class="acknowledge"
            aria-label={`Acknowledge ${name}`}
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

/** Of every robot, whichever is shown. */
export function AlertList(): VNode {
  const session = useSession();

  const lines = openAlerts(session);
  const count = lines.reduce((sum, { alert }) => sum + alert.count, 0);
  const sound = preferences.sound.value;
  useLayoutEffect(() => chime.follow(sound, count));
  return (
    <section class="card alerts" aria-label="Alerts" data-active={count > 0} tabIndex={-1}>
      <header>
        <h2>Alerts</h2>
        <span class={count > 0 ? "alert-count" : "muted"}>{count > 0 ? count : "none waiting"}</span>
        <button
          type="button"
          class="quiet"
          aria-pressed={sound}
          onClick={() => session.prefer(preferences.sound, !sound)}
        >
          Sound {sound ? "on" : "off"}
        </button>
      </header>
      {sound && chime.blocked && <p class="warn">The browser is silent until you click or press a key.</p>}
      <ul>
        {lines.slice(0, MAX_SHOWN).map((line) => (
          <Line key={line.key} line={line} />
        ))}
        {lines.length > MAX_SHOWN && <li class="muted">and {lines.length - MAX_SHOWN} more lines</li>}
      </ul>
    </section>
  );
}
