// What the two ends' views have in common.

import type { SenderStatus, StatusEvent } from "@emberlink/api";
import { bytesPerMsOf } from "@emberlink/protocol";
import type { Display } from "./display.js";
import { duration } from "./text.js";

type Status = SenderStatus | StatusEvent;

/** Smaller moves of the rung are the controller's everyday work. */
const NOTABLE_RUNG_RATIO = 1.45;

function describeRung(rung: number): string {
  return `rung ${rung} (${Math.round(8 * bytesPerMsOf(rung))} kbps)`;
}

export function describeLink({ rung, roundTripMs, queueDelayMs, loss, lowBandwidth }: Status): string {
  if (rung === null || roundTripMs === null || queueDelayMs === null || loss === null) return "";
  return `${lowBandwidth ? "LOW BANDWIDTH  " : ""}${describeRung(rung)}  round trip ${duration(roundTripMs)}  queue ${duration(queueDelayMs)}  loss ${Math.round(100 * loss)}%`;
}

function* streamChanges(before: Status["streams"], after: Status["streams"]): Generator<string> {
  for (const [i, { name, weight, paused, camera }] of after.entries()) {
    const was = before.find((stream) => stream.name === name) ?? { weight, paused: false, camera: "none" };
    if (paused !== was.paused) yield `stream ${name} ${paused ? "paused" : "running"}`;
    if (weight !== was.weight) yield `stream ${name} has weight ${weight}`;
    // The first stream's camera is the status's own.
    if (i > 0 && (camera === "stalled") !== (was.camera === "stalled"))
      yield `camera of ${name} ${camera === "stalled" ? "stalled: no new frames" : "live"}`;
  }
}

/**
 * Gives the function that logs what has changed since the last status. `peer` names the other end, and `label`
 * starts each message that does not.
 */
export function changeLogger(
  display: Pick<Display, "log" | "live">,
  label: string = "",
): (status: Status, peer: string) => void {
  let link: Status["link"] = "waiting";
  let lastPeer: string | undefined;
  let stalled = false;
  let lowBandwidth = false;
  let streams: Status["streams"] = [];
  let loggedRung: number | undefined;
  const log = (message: string): void => display.log(label + message);
  return (status, peer) => {
    if (lastPeer !== undefined && peer !== lastPeer) {
      display.log(`the robot has changed: ${peer} takes the place of ${lastPeer}, with the same key`);
      [stalled, loggedRung] = [false, undefined];
    }
    if (status.link !== "waiting") lastPeer = peer;
    if (status.link !== link) display.log(status.link === "up" ? `link up to ${peer}` : `link lost to ${peer}`);
    link = status.link;
    if (link !== "up") return;

    if (stalled !== (status.camera === "stalled")) log(stalled ? "camera live" : "camera stalled: no new frames");
    stalled = status.camera === "stalled";

    for (const message of streamChanges(streams, status.streams)) log(message);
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
