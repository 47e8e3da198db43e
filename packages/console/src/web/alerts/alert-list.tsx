import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { AlertRow } from "../messages.js";
import { session } from "../page.js";
import { preferences } from "../preferences.js";
import { describeOld } from "../receivers.js";
import { usePointerHold } from "../use-pointer-hold.js";
import { AlertGroup } from "./alert-group.js";
import { AlertOrder } from "./alert-order.js";
import { Chime } from "./chime.js";

/** The rest move up as these are acknowledged. */
const MAX_SHOWN = 50;
/** A group counts as in view while this much of its top, which has its name, is visible. */
const NAME_PX = 30;

const chime = new Chime();

/** Returns the keys of the groups that are in view, and how many are above those, as they were last drawn. */
function measure(list: HTMLElement | null): { readonly inView: ReadonlySet<string>; readonly above: number } {
  const groups = [...(list?.querySelectorAll<HTMLElement>(".alert") ?? [])];
  if (!list || groups.length === 0) return { inView: new Set(), above: 0 };
  const { top, bottom } = list.getBoundingClientRect();
  const tops = groups.map((group) => group.getBoundingClientRect().top);
  const inView = groups.filter((_, i) => tops[i]! >= top - 1 && tops[i]! + NAME_PX <= bottom);
  return { inView: new Set(inView.map(({ dataset }) => dataset.key!)), above: tops.filter((y) => y < top - 1).length };
}

/** Says why the alerts of other receivers may be missing, if they may. */
function describeGap(): string | undefined {
  const { cluster } = session.replica;
  const old = describeOld("Alerts", session.peers);
  if (old) return `${old} Newer alerts may be missing.`;
  if (!cluster || (cluster.connected && cluster.alertsCurrent)) return undefined;
  return "Other receivers' alerts are not arriving, and may be missing.";
}

/** Lists the open alerts of every robot, whichever robot is shown. `only` is the search. */
export function AlertList({ only }: { readonly only?: ((alert: AlertRow) => boolean) | undefined }): VNode {
  const { alerts: all, robots } = session.replica;
  const alerts = only ? new Map([...all].filter(([, alert]) => only(alert))) : all;
  const list = useRef<HTMLUListElement>(null);
  const order = useMemo(() => new AlertOrder(), [all, only && session.search]);
  const held = usePointerHold(list);
  const gap = describeGap();
  const nowMs = performance.now();
  const { inView, above } = measure(list.current);
  const toTop = order.follow(alerts, (key) => inView.has(key), nowMs, held);
  const settled = order.settled(nowMs);
  const shown = order.keys.slice(0, MAX_SHOWN);
  // Groups that have only just come have not been measured.
  const below = toTop ? 0 : alerts.size - inView.size - above;

  const count = [...all.values()].reduce((sum, alert) => sum + alert.count, 0);
  const stateError = [...robots.values()].find((robot) => robot.stateError !== null)?.stateError;
  const sound = preferences.sound.value;
  useLayoutEffect(() => {
    if (toTop) list.current!.scrollTop = 0;
    chime.follow(sound, count);
  });
  return (
    <section class="card alerts" aria-label="Alerts" data-active={count > 0} tabIndex={-1}>
      <header>
        <h2>Alerts</h2>
        <span class={count > 0 ? "alert-count" : "muted"}>{count > 0 ? count : "none waiting"}</span>
        {below > 0 && <span class="alerts-below">▼ {below} more</span>}
        {sound && chime.blocked ? (
          // Any click allows sound. This one must not also turn it off, so it does nothing else.
          <button key="allow" type="button" class="quiet warn">
            Click to allow sound
          </button>
        ) : (
          <button
            key="toggle"
            type="button"
            class="quiet"
            aria-pressed={sound}
            onClick={() => session.prefer(preferences.sound, !sound)}
          >
            Sound {sound ? "on" : "off"}
          </button>
        )}
      </header>
      {stateError && (
        <p class="state-error warn" role="alert">
          A restart of the receiver could lose stops and alerts: <bdi>{stateError}</bdi>
        </p>
      )}
      <ul ref={list}>
        {shown.map((key) => (
          <AlertGroup key={key} groupKey={key} settled={settled} />
        ))}
        {alerts.size > shown.length && <li class="muted">and {alerts.size - shown.length} more lines</li>}
      </ul>
      {alerts.size < all.size && <p class="alerts-note muted">The search hides {all.size - alerts.size} more.</p>}
      {gap && <p class="alerts-note alerts-old warn">{gap}</p>}
    </section>
  );
}
