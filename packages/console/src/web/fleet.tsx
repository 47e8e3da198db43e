import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { Banner, Chip } from "./banner.js";
import { type Condition, conditionOf, LIVE, wrongKey } from "./condition.js";
import { describeStop, hasTakenEffect } from "./drive/stop-text.js";
import { duration } from "./format.js";
import type { RobotRow } from "./messages.js";
import { session } from "./page.js";
import { downPaths } from "./paths.js";
import { Thumbnail } from "./picture/picture-view.js";
import { useNearScreen } from "./use-near-screen.js";

/** This severity is above a robot that has yet to connect, and below one whose picture cannot be trusted. */
const ALERTING = 4;
/** A stop that cannot reach its robot, or that the vehicle has not obeyed. */
const FAILED_STOP = 10;
const NOTEWORTHY = 0.5;

interface RobotSummary {
  readonly robot: RobotRow;
  readonly condition: Condition;
  readonly alerts: number;
  readonly severity: number;
}

/** Robots of equal severity are sorted by name and not by age, so that tiles do not jump about. */
export function worstFirst(): RobotSummary[] {
  const { outage, nowMs, replica } = session;
  const counts = new Map<string, number>();
  for (const alert of replica.alerts.values()) counts.set(alert.robot, (counts.get(alert.robot) ?? 0) + alert.count);
  const summaries = [...replica.robots.values()].map((robot) => {
    const alerts = counts.get(robot.name) ?? 0;
    const [first, ...others] = robot.streams;
    // A handshake with an unknown key may be from any robot, so it is reported above the tiles.
    const own = { ...robot, unknownKeyFrom: null };
    const conditions = [first, ...others.filter(({ paused }) => !paused)].map((stream) =>
      conditionOf(outage, own, stream, stream?.captured ?? null, nowMs),
    );
    const condition = conditions.reduce((worst, each) => (each.severity > worst.severity ? each : worst));
    const severity = Math.max(
      condition.severity,
      alerts > 0 || robot.stateError !== null ? ALERTING : 0,
      robot.stop && !hasTakenEffect(robot.stop) && (robot.stop.confirmed || robot.link === "lost") ? FAILED_STOP : 0,
      robot.stop || robot.lowBandwidth || downPaths(robot).length > 0 ? NOTEWORTHY : 0,
    );
    return { robot, condition, alerts, severity };
  });
  return summaries.sort(
    (a, b) => b.severity - a.severity || a.robot.name.localeCompare(b.robot.name, "en", { numeric: true }),
  );
}

export function inTrouble({ severity }: RobotSummary): boolean {
  return severity >= ALERTING;
}

function Tile({ summary: { robot, condition, alerts, severity } }: { readonly summary: RobotSummary }): VNode {
  const { name, streams, stop, stateError, lowBandwidth, roundTripMs, loss } = robot;
  const recorded = condition === LIVE && session.hello?.mode === "replay";
  const driver = session.hello!.user.named && session.replica.leases.find((lease) => lease.robot === name)?.user;
  const figures =
    session.live && roundTripMs !== null && `${duration(roundTripMs)} round trip · ${Math.round(100 * loss!)}% loss`;
  // Only the tiles that can be seen are sent pictures, so a large fleet costs no more than a screenful.
  const tile = useRef<HTMLButtonElement>(null);
  const near = useNearScreen(tile);
  return (
    <button
      ref={tile}
      type="button"
      class="card tile"
      data-tone={alerts > 0 || severity === FAILED_STOP ? "bad" : condition.tone}
      onClick={() => session.chosen.set(name)}
    >
      <span class="row">
        <bdi class="tile-name">{name}</bdi>
        <Chip tone={condition.tone}>{recorded ? "Recorded" : condition.title}</Chip>
      </span>
      {near ? <Thumbnail robot={name} stream={streams[0]?.name ?? ""} /> : <div class="thumbnail" />}
      <span class="row tile-foot">
        {alerts > 0 && <span class="alert-count">{alerts === 1 ? "1 alert" : `${alerts} alerts`}</span>}
        {stop && <span class="warn">Stop: {describeStop(stop)}</span>}
        {stateError !== null && <span class="warn">Not stored</span>}
        {lowBandwidth && <span class="warn">Low bandwidth</span>}
        {downPaths(robot).map(({ name }) => (
          <span key={name} class="warn">
            <bdi>{name}</bdi> down
          </span>
        ))}
        {driver && session.live && (
          <span class="clipped">
            <bdi>{driver}</bdi> has control
          </span>
        )}
        <span class="muted">{figures}</span>
      </span>
    </button>
  );
}

export function Fleet(): VNode {
  const { robots } = session.replica;
  const unknownKeyFrom = [...robots.values()].find((robot) => robot.unknownKeyFrom !== null)?.unknownKeyFrom;
  const trouble = session.outage ?? (unknownKeyFrom && wrongKey(unknownKeyFrom));
  return (
    <section class="fleet column" aria-label="Robots">
      {trouble && <Banner condition={trouble} />}
      {robots.size === 0 && <p class="muted">There are no robots to show.</p>}
      <div class="tiles" data-few={robots.size <= 6}>
        {worstFirst().map((summary) => (
          <Tile key={summary.robot.name} summary={summary} />
        ))}
      </div>
    </section>
  );
}
