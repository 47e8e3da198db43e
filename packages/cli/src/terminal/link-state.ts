// What the two ends' views have in common.

import { DownPaths } from "@emberlink/adapters/paths";
import type { SenderStatus, StatusEvent } from "@emberlink/api";
import { CLOSE_REASONS } from "@emberlink/console/close-reasons";
import { monotonicMs } from "@emberlink/link";
import { bytesPerMsOf } from "@emberlink/protocol";
import type { Display } from "./display.js";
import { duration } from "./text.js";

type Status = SenderStatus | StatusEvent;

/** A smaller change of the rung is routine, and is not logged. */
const NOTABLE_RUNG_RATIO = 1.45;

const KEY_WORDS = {
  old: "the robot has not changed over to its new key; the old key is accepted until it does",
  new: "the robot has changed over to its new key; the old key is no longer accepted",
} as const;

function describeRung(rung: number): string {
  return `rung ${rung} (${Math.round(8 * bytesPerMsOf(rung))} kbps)`;
}

export function describeLink({ rung, roundTripMs, queueDelayMs, loss, lowBandwidth, streams }: Status): string {
  if (rung === null || roundTripMs === null || queueDelayMs === null || loss === null) return "";
  return `${lowBandwidth ? "LOW BANDWIDTH  " : ""}${describeRung(rung)}  round trip ${duration(roundTripMs)}  queue ${duration(queueDelayMs)}  loss ${Math.round(100 * loss)}%${describeLimits(streams)}`;
}

const SHORTFALLS = { all: "", keyframes: "  DROPPING FRAMES", fallback: "  FALLBACK" } as const;

function describeLimits(streams: Status["streams"]): string {
  const limits = new Set(streams.flatMap(({ limit }) => limit ?? []));
  const shortfalls = new Set(streams.map(({ delivery }) => SHORTFALLS[delivery ?? "all"]));
  return (limits.size === 0 ? "" : `  limited by ${[...limits].join(", ")}`) + [...shortfalls].join("");
}

/** A link that one end has closed is "lost" in the status, but it is not an outage. */
export function linkState({ link, closeReason }: Status): string {
  return closeReason ? "closed" : link;
}

/** Returns a colon and the reason for a close, or an empty string. The peer of a sender is the receiver. */
export function closeSuffix(status: Status): string {
  if (!status.closeReason) return "";
  if ("robot" in status) return `: ${CLOSE_REASONS[status.closeReason]}`;
  return status.closeReason === "shutdown" ? ": the receiver shut down" : ": the receiver revoked this robot's key";
}

function* streamChanges(before: Status["streams"], after: Status["streams"]): Generator<string> {
  for (const { name, weight, paused } of after) {
    const was = before.find((stream) => stream.name === name) ?? { weight, paused: false };
    if (paused !== was.paused) yield `stream ${name} ${paused ? "paused" : "running"}`;
    if (weight !== was.weight) yield `stream ${name} has weight ${weight}`;
  }
}

/** `stalled` holds the cameras that were last logged as stalled. Only a frame clears that; a restart does not. */
function* cameraChanges(stalled: Set<string>, { camera, streams }: Status): Generator<string> {
  // The status reports the first stream's camera as its own.
  const cameras = new Map([
    ["camera", camera],
    ...streams.slice(1).map((each) => [`camera of ${each.name}`, each.camera] as const),
  ]);
  for (const label of stalled) if (!cameras.has(label)) stalled.delete(label);
  for (const [label, state] of cameras) {
    if (state === "live" && stalled.delete(label)) yield `${label} live`;
    if (state !== "stalled" || stalled.has(label)) continue;
    stalled.add(label);
    yield `${label} stalled: no new frames`;
  }
}

/**
 * Returns a function that logs what has changed since the last status. `peer` names the other end, and `label` starts
 * each message that does not name it.
 */
export function changeLogger(
  display: Pick<Display, "log" | "live">,
  label: string = "",
): (status: Status, peer: string) => void {
  let link: Status["link"] = "waiting";
  let closeReason: Status["closeReason"] = null;
  let lastPeer: string | undefined;
  const stalled = new Set<string>();
  const downPaths = new DownPaths();
  let stateError: string | null = null;
  let robotKey: StatusEvent["robotKey"];
  let lowBandwidth = false;
  let streams: Status["streams"] = [];
  let loggedRung: number | undefined;
  const log = (message: string): void => display.log(label + message);
  return (status, peer) => {
    if ("robot" in status && lastPeer !== undefined && peer !== lastPeer) {
      display.log(`the robot has changed: ${peer} takes the place of ${lastPeer}, with the same key`);
      stalled.clear();
      loggedRung = undefined;
    }
    if (status.link !== "waiting") lastPeer = peer;
    // The sender gives the reason for a close in a warning of its own.
    const reason = "robot" in status ? closeSuffix(status) : "";
    if (status.link !== link || (status.closeReason && status.closeReason !== closeReason))
      display.log(`link ${status.link === "waiting" ? "lost" : linkState(status)} to ${peer}${reason}`);
    ({ link, closeReason } = status);

    // A refused key has a warning of its own.
    if ("robot" in status && status.robotKey !== robotKey && status.robotKey !== "retired") {
      robotKey = status.robotKey;
      if (robotKey) log(KEY_WORDS[robotKey]);
    }
    if (status.stateError && status.stateError !== stateError) log(`STATE NOT SAVED: ${status.stateError}`);
    if (stateError && !status.stateError) log("the state is saved again");
    stateError = status.stateError;
    for (const { name, down } of downPaths.update(status, monotonicMs())) log(`path ${name} ${down ? "down" : "up"}`);
    if (link !== "up") return;

    for (const message of streamChanges(streams, status.streams)) log(message);
    for (const message of cameraChanges(stalled, status)) log(message);
    streams = status.streams;

    if (lowBandwidth !== (status.lowBandwidth === true)) log(`low-bandwidth mode ${lowBandwidth ? "off" : "on"}`);
    lowBandwidth = status.lowBandwidth === true;

    const { rung } = status;
    if (display.live || rung === null) return;
    if (loggedRung !== undefined && Math.max(rung / loggedRung, loggedRung / rung) < NOTABLE_RUNG_RATIO) return;
    log(describeRung(rung));
    loggedRung = rung;
  };
}
