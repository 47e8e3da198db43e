import { auditText } from "@emberlink/adapters/audit";
import type { Receiver } from "@emberlink/api";
import type { Display } from "./display.js";
import { changeLogger } from "./link-state.js";
import { VEHICLE_WORDS } from "./robot-headline.js";
import { duration } from "./text.js";

/** The rest of the restored alerts are only counted, so that they do not push the newest off the screen. */
const LOGGED_RESTORED_ALERTS = 20;

/** Logs what happens at a receiver. In a fleet every message names its robot. */
export function logReceiver(receiver: Receiver, display: Display, fleet: boolean): void {
  const label = (robot: string | null): string => (fleet ? `${robot}: ` : "");
  /** By label, and so one for each key. */
  const loggers = new Map<string, ReturnType<typeof changeLogger>>();

  logRestoredAlerts(receiver, display);
  receiver.on("warning", ({ message }) => display.log(message));
  receiver.on("status", (status) => {
    const key = label(status.robot);
    // In a fleet the changes of rung are not logged, because they would drown the rest.
    if (!loggers.has(key)) loggers.set(key, changeLogger({ live: display.live || fleet, log: display.log }, key));
    loggers.get(key)!(status, status.robot ?? "");
  });
  receiver.on("revoked", ({ robot }) => loggers.delete(label(robot)));
  receiver.on("clash", ({ robot, active, addresses }) =>
    display.log(
      active
        ? `CLASH: the robots at ${addresses.join(" and ")} are running with the key of ${robot}, so commands are refused; give each its own key`
        : `the clash over the key of ${robot} has ended`,
    ),
  );
  receiver.on("alert", (alert) => {
    display.log(`alert from ${alert.robot}, ${duration(alert.ageMs)} old: ${alert.name} ${JSON.stringify(alert.data)}`);
  });
  receiver.on("stop", ({ robot, id, confirmed, vehicle }) => {
    const held = `${robot} ${vehicle && vehicle !== "obeyed" ? "holds the stop" : "is STOPPED"} (stop ${id})`;
    if (confirmed) display.log(vehicle ? `${held}: ${VEHICLE_WORDS[vehicle]}` : held);
    else display.log(`stopping ${robot ?? "the first robot that connects"}`);
  });
  receiver.on("audit", (event) => display.log(`${event.robot === null ? "" : label(event.robot)}${auditText(event)}`));
  receiver.on("release", ({ robot, stop }) => display.log(`${robot} is released from stop ${stop}`));
  const logFinding = ({ robot, kind, name }: { robot: string; kind: string; name: string }, text: string): void => {
    // A camera's stall is already logged from the status.
    if (kind !== "camera") display.log(`${label(robot)}${kind === "topic" ? "topic " : ""}${name} ${text}`);
  };
  receiver.on("stall", (stall) => logFinding(stall, `stopped updating ${duration(stall.ageMs)} ago`));
  receiver.on("resumed", (resumed) => logFinding(resumed, `resumed after ${duration(resumed.silenceMs)}`));
  receiver.on("never_seen", (unseen) =>
    logFinding(unseen, "is expected, and has never been seen in this run of the robot"),
  );
  receiver.on("dropout", ({ robot, durationMs }) =>
    display.log(`the sender on ${robot} was paused for ${duration(durationMs)}`),
  );
  receiver.on("backfill_dropped", ({ robot, count }) =>
    display.log(`${label(robot)}samples dropped before they could be filled in: ${count}`),
  );
}

/** The receiver emits no event for these. */
function logRestoredAlerts(receiver: Receiver, display: Display): void {
  const restored = receiver.openAlerts().filter((alert) => alert.restored);
  const newest = restored.toSorted((a, b) => b.ageMs - a.ageMs).slice(-LOGGED_RESTORED_ALERTS);
  if (restored.length > newest.length)
    display.log(`${restored.length} alerts from an earlier run are still open; the newest follow`);
  for (const { robot, ageMs, name, data } of newest)
    display.log(
      `open alert from ${robot}, ${duration(ageMs)} old, from an earlier run: ${name} ${JSON.stringify(data)}`,
    );
}
