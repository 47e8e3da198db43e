import type { AlertEvent, Receiver, StatusEvent, TelemetryEvent } from "@emberlink/api";
import { monotonicMs, type PictureChoice, type StreamStatus } from "@emberlink/link";
import type { Display } from "./display.js";
import { describeLink } from "./link-state.js";
import { ageStyle, drawPicture } from "./picture-art.js";
import { logReceiver } from "./receiver-log.js";
import { colourDepth, styled } from "./style.js";
import { brief, duration, printable } from "./text.js";

const SHOWN_ALERTS = 2;
const SHOWN_NAMES = 4;

export interface ViewOptions extends PictureChoice {
  readonly fleet?: boolean;
}

/** Shows one robot in full, or else a line for each of a fleet. */
export function showReceiver(
  receiver: Receiver,
  display: Display,
  { fleet = false, ...choice }: ViewOptions = {},
): void {
  logReceiver(receiver, display, fleet);
  if (!display.live) return;
  let alerts: AlertEvent[] = [];
  /** The names most lately heard. */
  let values: TelemetryEvent[] = [];
  const shown = ({ robot }: { robot: string }): boolean => !fleet || robot === choice.robot;

  receiver.on("status", () => display.refresh());
  if (!fleet || choice.robot !== undefined) receiver.on("picture", (picture) => shown(picture) && display.refresh());
  receiver.on("alert", (alert) => {
    if (shown(alert)) alerts = [...alerts, alert].slice(-SHOWN_ALERTS);
  });
  receiver.on("telemetry", (value) => {
    if (shown(value)) values = [...values.filter(({ name }) => name !== value.name), value].slice(-SHOWN_NAMES);
  });
  display.show((columns, rows) => {
    if (fleet && !receiver.robots.includes(choice.robot!)) return listFleet(receiver, rows);
    const status = receiver.status(fleet ? choice.robot : undefined);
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

/** Those in trouble come first, since not all may fit. */
function listFleet(receiver: Receiver, rows: number): string[] {
  const statuses = receiver.robots.map((robot) => receiver.status(robot));
  const rank = ({ link, clash, stop, camera }: StatusEvent): number =>
    link === "lost" || clash || stop || camera === "stalled" ? 0 : link === "up" ? 1 : 2;
  const listed = statuses.toSorted((a, b) => rank(a) - rank(b)).slice(0, Math.max(0, rows - 1));
  const up = statuses.filter(({ link }) => link === "up").length;
  const unlisted = listed.length < statuses.length ? `, ${statuses.length - listed.length} not listed` : "";
  return [...listed.map(headline), styled("dim", `${up} of ${statuses.length} robots up${unlisted}`)];
}

function headline({
  robot,
  link,
  camera,
  stop,
  clash,
  picture,
  pictureAgeMs,
  pictureAgeMaxMs,
  streams,
}: StatusEvent): string {
  if (robot === null) return "waiting for a robot";
  const age =
    link === "waiting"
      ? "not connected yet"
      : pictureAgeMs !== null
        ? `picture age ${duration(pictureAgeMs)}`
        : picture
          ? "picture incomplete"
          : "no picture";
  const trouble = clash
    ? "KEY CLASH"
    : link === "lost"
      ? "LINK LOST"
      : troubleOf({ camera, paused: streams[0]?.paused ?? false });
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
