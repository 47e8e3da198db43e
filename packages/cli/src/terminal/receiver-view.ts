import type { AlertEvent, Receiver, StatusEvent, TelemetryEvent } from "@emberlink/api";
import { monotonicMs, type PictureChoice } from "@emberlink/link";
import type { Display } from "./display.js";
import { describeLink } from "./link-state.js";
import { describePaths } from "./path-lines.js";
import { drawPicture, STALE_MS } from "./picture-art.js";
import { describeStream, headline, inTrouble } from "./robot-headline.js";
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
  if (!display.live) return;
  /** The newest value of each of the names that were last received. */
  let values: TelemetryEvent[] = [];
  const shown = ({ robot }: { robot: string }): boolean => !fleet || robot === choice.robot;

  receiver.on("status", () => display.refresh());
  if (!fleet || choice.robot !== undefined) receiver.on("picture", (picture) => shown(picture) && display.refresh());
  receiver.on("telemetry", (value) => {
    if (shown(value)) values = [...values.filter(({ name }) => name !== value.name), value].slice(-SHOWN_NAMES);
  });
  display.show((columns, rows) => {
    if (fleet && !receiver.robots.includes(choice.robot!)) return listFleet(receiver, rows);
    const status = receiver.status(fleet ? choice.robot : undefined);
    const alerts = receiver.openAlerts(fleet ? choice.robot : undefined).slice(-SHOWN_ALERTS);
    const text = [
      headline(status),
      ...(status.streams.length > 1 ? status.streams.map(describeStream) : []),
      styled("dim", describeLink(status)),
      ...describePaths(status),
      ...alerts.map(describeAlert),
      ...values
        .filter(({ robot }) => robot === status.robot)
        .toSorted((a, b) => a.name.localeCompare(b.name))
        .map(describeValue),
    ];
    const picture = receiver.picture(choice);
    // Rows are kept for the alerts to come, so that the picture does not change its size with each.
    const pictureRows = rows - text.length - (SHOWN_ALERTS - alerts.length);
    return [...(picture ? drawPicture(picture, columns, pictureRows, colourDepth()) : []), ...text];
  });
}

/** The robots in trouble come first, because not all may fit. */
function listFleet(receiver: Receiver, rows: number): string[] {
  const statuses = receiver.robots.map((robot) => receiver.status(robot));
  const rank = (status: StatusEvent): number => (inTrouble(status) ? 0 : status.link === "up" ? 1 : 2);
  const listed = statuses.toSorted((a, b) => rank(a) - rank(b)).slice(0, Math.max(0, rows - 1));
  const up = statuses.filter(({ link }) => link === "up").length;
  const unlisted = listed.length < statuses.length ? `, ${statuses.length - listed.length} not listed` : "";
  return [...listed.map(headline), styled("dim", `${up} of ${statuses.length} robots up${unlisted}`)];
}

function describeAlert(alert: AlertEvent): string {
  return styled("fair", `! ${describeAge(alert)}  ${printable(`${alert.name} ${brief(alert.data)}`)}`);
}

/** A value is marked by its age alone, so it looks old whether the sensor, the robot or the link has died. */
function describeValue(value: TelemetryEvent): string {
  const content = printable(`${value.name} ${brief(value.value)}`);
  if (value.ageMaxMs + monotonicMs() - value.monotonicMs <= STALE_MS) return `  ${describeAge(value)}  ${content}`;
  return `  ${styled("bad", `${describeAge(value)}  STALE`)}  ${styled("dim", content)}`;
}

/** The age starts its line, because the terminal may cut the end off. */
function describeAge(message: AlertEvent | TelemetryEvent): string {
  return `${duration(message.ageMs + monotonicMs() - message.monotonicMs).padStart(7)} old`;
}
