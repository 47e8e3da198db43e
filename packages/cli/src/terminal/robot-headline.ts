import type { StatusEvent } from "@emberlink/api";
import { CLOSE_REASONS } from "@emberlink/console/close-reasons";
import type { StreamStatus } from "@emberlink/link";
import { ageStyle } from "./picture-art.js";
import { styled } from "./style.js";
import { duration, printable } from "./text.js";

type Stop = NonNullable<StatusEvent["stop"]>;

/** Words for the autopilot's response to a stop. */
export const VEHICLE_WORDS: Readonly<Record<NonNullable<Stop["vehicle"]>, string>> = {
  commanded: "the vehicle has not obeyed yet",
  obeyed: "the vehicle has obeyed",
  refused: "the vehicle has refused",
  silent: "the autopilot does not answer",
  ignored: "the vehicle is not commanded",
};

const KEY_TROUBLES = { old: "OLD KEY", new: "", retired: "OLD KEY REFUSED" } as const;

/** One line on a robot. The stop comes first, since the terminal may cut the line short. */
export function headline(status: StatusEvent): string {
  const { robot, stop, picture, pictureAgeMaxMs } = status;
  const troubles = styled("bad", troublesOf(status).join("  "));
  if (robot === null) return `waiting for a robot  ${troubles}`;
  const stopped = stop ? `${styled("bad", describeStop(stop))}  ` : "";
  const style = status.camera === "none" && !picture ? "dim" : ageStyle(pictureAgeMaxMs);
  return `${styled("bold", printable(robot))}  ${stopped}${styled(style, describeAge(status))}  ${troubles}`;
}

export function inTrouble(status: StatusEvent): boolean {
  return status.stop !== null || troublesOf(status).some((trouble) => trouble !== "PAUSED");
}

export function describeStream(stream: StreamStatus): string {
  const { name, weight, pictureAgeMs, pictureAgeMaxMs } = stream;
  const age = styled(
    ageStyle(pictureAgeMaxMs),
    pictureAgeMs === null ? "no picture" : `${duration(pictureAgeMs).padStart(7)} old`,
  );
  return `${age}  ${printable(name)}  weight ${weight}  ${styled("bad", streamTrouble(stream))}`;
}

function describeStop({ confirmed, vehicle }: Stop): string {
  if (!confirmed) return "STOP NOT CONFIRMED";
  if (vehicle === undefined) return "STOPPED";
  // Until the autopilot obeys, only the robot's computer has stopped.
  return `${vehicle === "obeyed" ? "STOPPED" : "STOP HELD"}: ${VEHICLE_WORDS[vehicle]}`;
}

function describeAge({ link, picture, pictureAgeMs }: StatusEvent): string {
  if (link === "waiting") return "not connected yet";
  if (pictureAgeMs !== null) return `picture age ${duration(pictureAgeMs)}`;
  return picture ? "picture incomplete" : "no picture";
}

function troublesOf(status: StatusEvent): string[] {
  const { link, closeReason, clash, camera, picture, streams, paths, stateError, stranger, otherVersion } = status;
  const [first, ...others] = streams;
  const ofStreams = [
    streamTrouble({ camera, picture, paused: first?.paused ?? false }),
    ...others.map(({ name, camera }) => (camera === "stalled" ? `${printable(name)} STALLED` : "")),
  ];
  const ofPaths = paths.map(({ name, state }) =>
    state === "down" && paths.length > 1 ? `${printable(name)} DOWN` : "",
  );
  const lost = closeReason ? `LINK CLOSED: ${CLOSE_REASONS[closeReason]}` : "LINK LOST";
  const ofLink = clash ? ["KEY CLASH"] : link === "lost" ? [lost] : [...ofStreams, ...ofPaths];
  const ofHandshakes = [
    otherVersion ? `IT SPEAKS VERSION ${otherVersion} OF THE WIRE` : "",
    stranger ? `${stranger} CONNECTS WITH A WRONG KEY` : "",
    KEY_TROUBLES[status.robotKey ?? "new"],
  ];
  return [...ofLink, ...ofHandshakes, stateError ? "STATE NOT SAVED" : ""].filter(Boolean);
}

function streamTrouble({ camera, picture, paused }: Pick<StreamStatus, "camera" | "picture" | "paused">): string {
  if (camera === "stalled") return "CAMERA STALLED";
  // The picture is from before the robot restarted.
  if (camera === "none" && picture) return "NO FRAMES";
  return paused ? "PAUSED" : "";
}
