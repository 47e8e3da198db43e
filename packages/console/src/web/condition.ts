// What is wrong with a robot or its picture, in the operator's words.

import { STALE_MS } from "../server/limits.js";
import type { Dated, RemoteStatus, RobotRow, StreamRow } from "./messages.js";

export interface Condition {
  /** Higher is worse. */
  readonly severity: number;
  readonly tone: "good" | "idle" | "warn" | "bad";
  readonly title: string;
  readonly detail: string;
}

type LinkState = Pick<
  RobotRow,
  "link" | "closeReason" | "unknownKeyFrom" | "otherVersion" | "oldKeyRefused" | "clash" | "lowBandwidth"
>;

const condition = (severity: number, tone: Condition["tone"], title: string, detail = ""): Condition => ({
  severity,
  tone,
  title,
  detail,
});

export const LIVE = condition(0, "good", "Live");
export const GONE = condition(9, "bad", "Receiver gone", "This page cannot reach the receiver, and keeps trying.");
export const REPLAY_GONE = condition(9, "bad", "Replay gone", "This page cannot reach the replay, and keeps trying.");
const LOST = condition(8, "bad", "Link lost", "Nothing is arriving from the robot.");
const CLOSED: Readonly<Record<NonNullable<RobotRow["closeReason"]>, Condition>> = {
  shutdown: { ...LOST, title: "Sender shut down", detail: "It closed the link, which returns when it starts again." },
  key_changed: { ...LOST, title: "Key changed", detail: "The robot closed the link. Give this receiver its new key." },
  key_revoked: { ...LOST, title: "Key revoked", detail: "This receiver closed the link, and refuses the robot's key." },
  moved: { ...LOST, title: "Robot moved", detail: "It could not hear this receiver, and has connected to another." },
};
export const WAITING = condition(
  3,
  "idle",
  "Waiting for the robot",
  "It has not connected to this receiver yet. If both ends are behind NAT, they need a relay (--relay).",
);

export function wrongKey(address: string): Condition {
  const detail = `Someone at ${address} is connecting with a key that this receiver does not have. If that is your robot, give both ends the same key.`;
  return condition(4, "warn", "A robot has the wrong key", detail);
}

const SHORTFALLS = {
  keyframes: { title: "Dropping frames", detail: "the link cannot carry the camera's rate, so frames are dropped" },
  fallback: {
    title: "Fallback picture",
    detail: "the camera has stalled or the link cannot carry it, so its fallback is shown",
  },
} as const;

/** Returns how a copied stream falls short of its camera, if it does. */
export function shortfallOf(
  stream: Pick<StreamRow, "delivery"> | undefined,
): Pick<Condition, "title" | "detail"> | undefined {
  return stream?.delivery === "keyframes" || stream?.delivery === "fallback" ? SHORTFALLS[stream.delivery] : undefined;
}

/** Why a robot's link is not up, as far as the receiver can tell. */
function linkDownCondition({ link, closeReason, unknownKeyFrom, otherVersion, oldKeyRefused }: LinkState): Condition {
  if (otherVersion !== null) {
    const detail = `The robot speaks version ${otherVersion} of the wire, which this receiver does not speak. Upgrade Emberlink at the older end.`;
    return condition(LOST.severity, "bad", "Versions differ", detail);
  }
  if (oldKeyRefused) {
    const detail =
      "Someone is connecting with this robot's old key. If it is the robot, no command or stop reaches it until it has the new key again.";
    return condition(LOST.severity, "bad", "Old key refused", detail);
  }
  // A robot whose key was changed or revoked goes on sending handshakes, and the close explains those.
  if (closeReason === "key_changed" || closeReason === "key_revoked") return CLOSED[closeReason];
  const lost = closeReason ? CLOSED[closeReason] : LOST;
  if (unknownKeyFrom === null) return link === "lost" ? lost : WAITING;
  return link === "lost" ? { ...lost, detail: wrongKey(unknownKeyFrom).detail } : wrongKey(unknownKeyFrom);
}

/** Uses the upper bound of the age. */
export function isStale(made: Dated, nowMs: number): boolean {
  return nowMs - made.earliestMs > STALE_MS;
}

/** What has not arrived counts as the oldest of all. */
export function older(a: Dated | null, b: Dated | null): Dated | null {
  return a && b && (a.earliestMs <= b.earliestMs ? a : b);
}

/** The cause that is nearest to the operator comes first, since nothing is known of what lies beyond it. */
export function conditionOf(
  outage: Condition | undefined,
  robot: LinkState,
  stream: Pick<StreamRow, "camera" | "paused"> | undefined,
  captured: Dated | null,
  nowMs: number,
): Condition {
  if (outage) return outage;
  if (robot.link !== "up") return linkDownCondition(robot);
  if (robot.clash) return condition(7, "bad", "Two robots share this key", "Commands are refused until one is off.");
  if (stream?.camera === "stalled")
    return condition(
      6,
      "warn",
      "Camera stalled",
      `The link is up, but the camera gives no ${captured ? "new " : ""}frames.`,
    );
  if (stream?.paused) return condition(1, "idle", "Stream paused", "It sends nothing until it is resumed.");
  if (!stream || (stream.camera === "none" && !captured))
    return condition(0, "idle", "No camera", "The link is up, and the robot sends no picture.");
  // The picture is from before the robot restarted.
  if (stream.camera === "none")
    return condition(6, "warn", "No frames", "The link is up, but the robot has had no frame from this camera.");
  if (!captured) return condition(2, "idle", "Picture arriving", "Part of it has yet to come.");
  if (!isStale(captured, nowMs)) return LIVE;
  const cause = robot.lowBandwidth
    ? "The robot is in low-bandwidth mode."
    : "The link is up, but no new picture has come.";
  return condition(5, "warn", "Picture stale", cause);
}

/** Its picture is not on this page, so it is never called live. */
const LINK_UP = condition(0, "good", "Link up");
/** This severity is above a robot that has yet to connect, and below one with an alert. */
const UNKNOWN = condition(3.5, "warn", "Unknown");
const PICTURE_TIMES = { none: null, fresh: { atMs: 0, earliestMs: 0 }, stale: { atMs: 0, earliestMs: -Infinity } };

/** The condition of a robot at another receiver. An `old` one keeps its severity, and never looks good. */
export function remoteConditionOf(status: RemoteStatus | null, old: boolean): Condition {
  if (!status) return UNKNOWN;
  const { link, clash, lowBandwidth, camera, picture } = status;
  const robot = {
    link,
    clash,
    lowBandwidth,
    closeReason: null,
    unknownKeyFrom: null,
    otherVersion: null,
    oldKeyRefused: false,
  };
  const found = conditionOf(undefined, robot, { camera, paused: false }, PICTURE_TIMES[picture], 0);
  const last = found === LIVE ? LINK_UP : found;
  if (!old) return last;
  return condition(Math.max(last.severity, UNKNOWN.severity), "warn", `Old: ${last.title.toLowerCase()}`);
}
