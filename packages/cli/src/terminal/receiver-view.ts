import type { AlertEvent, Receiver, StatusEvent, TelemetryEvent } from "@emberlink/api";
import { monotonicMs, type PictureChoice, type StreamStatus } from "@emberlink/link";
import type { Display } from "./display.js";
import { changeLogger, describeLink } from "./link-state.js";
import { ageStyle, drawPicture } from "./picture-art.js";
import { colourDepth, styled } from "./style.js";
import { brief, duration, printable } from "./text.js";

const SHOWN_ALERTS = 2;
const SHOWN_NAMES = 4;

export function showReceiver(receiver: Receiver, display: Display, choice: PictureChoice = {}): void {
  const logChanges = changeLogger(display);
  let alerts: AlertEvent[] = [];
  /** The names most lately heard. */
  let values: TelemetryEvent[] = [];

  receiver.on("warning", ({ message }) => display.log(message));
  receiver.on("status", (status) => {
    logChanges(status, status.robot ?? "");
    display.refresh();
  });
  receiver.on("alert", (alert) => {
    alerts = [...alerts, alert].slice(-SHOWN_ALERTS);
    display.log(`alert from ${alert.robot}, ${duration(alert.ageMs)} old: ${alert.name} ${JSON.stringify(alert.data)}`);
  });
  receiver.on("stop", ({ robot, id, confirmed }) =>
    display.log(
      confirmed ? `${robot} is STOPPED (stop ${id})` : `stopping ${robot ?? "the first robot that connects"}`,
    ),
  );
  receiver.on("release", ({ robot, stop }) => display.log(`${robot} is released from stop ${stop}`));
  // The status already tells of the camera.
  receiver.on(
    "stall",
    ({ kind, name, ageMs }) => kind === "telemetry" && display.log(`${name} stopped updating ${duration(ageMs)} ago`),
  );
  receiver.on(
    "resumed",
    ({ kind, name, silenceMs }) => kind === "telemetry" && display.log(`${name} resumed after ${duration(silenceMs)}`),
  );
  receiver.on(
    "never_seen",
    ({ kind, name }) => kind === "telemetry" && display.log(`${name} is expected, and has never been seen`),
  );
  receiver.on("dropout", ({ robot, durationMs }) =>
    display.log(`the sender on ${robot} was paused for ${duration(durationMs)}`),
  );
  receiver.on("backfill_dropped", ({ count }) =>
    display.log(`samples dropped before they could be filled in: ${count}`),
  );
  if (!display.live) return;

  receiver.on("picture", () => display.refresh());
  receiver.on("telemetry", (value) => {
    values = [...values.filter(({ name }) => name !== value.name), value].slice(-SHOWN_NAMES);
  });
  display.show((columns, rows) => {
    const status = receiver.status();
    const text = [
      headline(status),
      ...(status.streams.length > 1 ? status.streams.map(describeStream) : []),
      styled("dim", describeLink(status)),
      ...alerts.map((alert) => styled("fair", `! ${describeMessage(alert, alert.data)}`)),
      ...values
        .toSorted((a, b) => a.name.localeCompare(b.name))
        .map((value) => `  ${describeMessage(value, value.value)}`),
    ];
    const picture = receiver.picture(choice);
    // Rows are kept for the alerts to come, so that the picture does not change its size with each.
    const pictureRows = rows - text.length - (SHOWN_ALERTS - alerts.length);
    return [...(picture ? drawPicture(picture, columns, pictureRows, colourDepth()) : []), ...text];
  });
}

function headline({ robot, link, camera, stop, picture, pictureAgeMs, pictureAgeMaxMs, streams }: StatusEvent): string {
  if (robot === null) return "waiting for a robot";
  const age =
    pictureAgeMs !== null ? `picture age ${duration(pictureAgeMs)}` : picture ? "picture incomplete" : "no picture";
  const trouble = link === "lost" ? "LINK LOST" : troubleOf({ camera, paused: streams[0]?.paused ?? false });
  const stopped = stop ? `${styled("bad", stop.confirmed ? "STOPPED" : "STOP NOT CONFIRMED")}  ` : "";
  return `${styled("bold", printable(robot))}  ${stopped}${styled(camera === "none" ? "dim" : ageStyle(pictureAgeMaxMs), age)}  ${styled("bad", trouble)}`;
}

function troubleOf({ camera, paused }: Pick<StreamStatus, "camera" | "paused">): string {
  return camera === "stalled" ? "CAMERA STALLED" : paused ? "PAUSED" : "";
}

function describeStream(stream: StreamStatus): string {
  const { name, weight, pictureAgeMs, pictureAgeMaxMs } = stream;
  const age = styled(
    ageStyle(pictureAgeMaxMs),
    pictureAgeMs === null ? "no picture" : `${duration(pictureAgeMs).padStart(7)} old`,
  );
  return `${age}  ${printable(name)}  weight ${weight}  ${styled("bad", troubleOf(stream))}`;
}

/** The age comes first, since the terminal may cut the line short. */
function describeMessage(message: AlertEvent | TelemetryEvent, content: unknown): string {
  const ageMs = message.ageMs + monotonicMs() - message.monotonicMs;
  return `${duration(ageMs).padStart(7)} old  ${printable(`${message.name} ${brief(content)}`)}`;
}
