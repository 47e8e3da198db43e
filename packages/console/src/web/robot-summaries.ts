// The robots of all receivers as one list, worst first.

import { type Condition, conditionOf, LIVE, remoteConditionOf } from "./condition.js";
import { describeStop, hasTakenEffect } from "./drive/stop-text.js";
import type { RemoteRow, RobotRow, StopRow } from "./messages.js";
import { session } from "./page.js";
import { downPaths } from "./paths.js";
import { type Peer, unheardPeer } from "./receivers.js";

/** This severity is above a robot that has yet to connect, and below one whose picture cannot be trusted. */
const ALERTING = 4;
/** A stop that cannot reach its robot, or that the vehicle has not obeyed. */
const FAILED_STOP = 10;
const NOTEWORTHY = 0.5;

export interface StopSummary {
  /** It is known to have taken effect. */
  readonly done: boolean;
  readonly failed: boolean;
  readonly text: string;
}

export interface RobotSummary {
  readonly name: string;
  /** It is empty without a broker. */
  readonly receiver: string;
  /** Set for a robot of this receiver. */
  readonly local: RobotRow | undefined;
  /** Set for a robot of another. */
  readonly peer: Peer | undefined;
  readonly condition: Condition;
  readonly alerts: number;
  readonly stop: StopSummary | undefined;
  readonly notStored: boolean;
  readonly lowBandwidth: boolean;
  /** There are none unless they are current. */
  readonly figures: Pick<RobotRow, "roundTripMs" | "loss"> | undefined;
  readonly severity: number;
}

type Unranked = Omit<RobotSummary, "severity">;

/** Robots of equal severity are sorted by name and not by age, so that they do not jump about. */
export function worstFirst(): RobotSummary[] {
  const { outage, nowMs, replica, peers } = session;
  const summaries = replica.names.map((name) => {
    const alerts = replica.alertsByRobot.get(name)?.count ?? 0;
    const local = replica.localRobot(name);
    if (local) return ranked(localSummary(local, alerts, outage, nowMs));
    const row = replica.remoteRobots.get(name)!;
    return ranked(remoteSummary(row, peers.get(row.receiver) ?? unheardPeer(row.receiver), alerts, outage, nowMs));
  });
  return summaries.sort((a, b) => b.severity - a.severity);
}

export function inTrouble({ severity }: RobotSummary): boolean {
  return severity >= ALERTING;
}

export function toneOf({ alerts, stop, condition }: RobotSummary): Condition["tone"] {
  return alerts > 0 || stop?.failed ? "bad" : condition.tone;
}

export function titleOf({ condition }: RobotSummary): string {
  return condition === LIVE && session.hello?.mode === "replay" ? "Recorded" : condition.title;
}

function ranked(summary: Unranked): RobotSummary {
  const { condition, alerts, notStored, stop, lowBandwidth, local } = summary;
  const severity = Math.max(
    condition.severity,
    alerts > 0 || notStored ? ALERTING : 0,
    stop?.failed ? FAILED_STOP : 0,
    stop || lowBandwidth || (local && downPaths(local).length > 0) ? NOTEWORTHY : 0,
  );
  return Object.assign(summary, { severity });
}

function stopSummary(stop: StopRow, link: RobotRow["link"]): StopSummary {
  const done = hasTakenEffect(stop);
  return { done, failed: !done && (stop.confirmed || link === "lost"), text: describeStop(stop) };
}

function localSummary(robot: RobotRow, alerts: number, outage: Condition | undefined, nowMs: number): Unranked {
  const [first, ...others] = robot.streams;
  // A handshake with an unknown key may be from any robot, so it is reported above the list.
  const own = robot.unknownKeyFrom === null ? robot : { ...robot, unknownKeyFrom: null };
  const conditions = [first, ...others.filter(({ paused }) => !paused)].map((stream) =>
    conditionOf(outage, own, stream, stream?.captured ?? null, nowMs),
  );
  return {
    name: robot.name,
    receiver: session.replica.cluster?.name ?? "",
    local: robot,
    peer: undefined,
    condition: conditions.reduce((worst, each) => (each.severity > worst.severity ? each : worst)),
    alerts,
    stop: robot.stop ? stopSummary(robot.stop, robot.link) : undefined,
    notStored: robot.stateError !== null,
    lowBandwidth: robot.lowBandwidth,
    figures: outage ? undefined : robot,
  };
}

function remoteSummary(
  row: RemoteRow,
  peer: Peer,
  alerts: number,
  outage: Condition | undefined,
  nowMs: number,
): Unranked {
  const { name, receiver, status } = row;
  return {
    name,
    receiver,
    local: undefined,
    peer,
    condition: outage ?? remoteConditionOf(status, peer.old),
    alerts,
    stop: remoteStop(row, peer, nowMs),
    notStored: status?.stateFault === true,
    lowBandwidth: status?.lowBandwidth === true,
    figures: outage || peer.old ? undefined : (status ?? undefined),
  };
}

const NOT_KNOWN: StopSummary = { done: false, failed: true, text: "Unconfirmed" };

function remoteStop({ status, stopGiven }: RemoteRow, { old, ageMs }: Peer, nowMs: number): StopSummary | undefined {
  if (!stopGiven && !status?.stop) return undefined;
  if (old || !status) return NOT_KNOWN;
  // A report from before Stop all may show an earlier stop, which has been released since.
  if (!status.stop || nowMs - ageMs! < session.stoppedAllAtMs)
    return { done: false, failed: status.link === "lost", text: "On its way" };
  return stopSummary(status.stop, status.link);
}
