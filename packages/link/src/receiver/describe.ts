// The receiver's state in the shapes that users see.

import type { Composite } from "@emberlink/codec";
import { ageOf, type Moment, type RobotView } from "@emberlink/protocol";
import { monotonicMs } from "../clock.js";
import type { Picture, StatusEvent } from "./types.js";

type Ages = Pick<StatusEvent, "pictureAgeMs" | "pictureAgeMaxMs" | "strips" | "monotonicMs">;

function describeAges(composite: Composite | undefined, nowMs: number): Ages {
  const age = (captured: Moment | undefined): { ageMs: number | null; ageMaxMs: number | null } =>
    captured ? ageOf(captured, nowMs) : { ageMs: null, ageMaxMs: null };
  const whole = age(composite?.ages.oldest());
  return {
    pictureAgeMs: whole.ageMs,
    pictureAgeMaxMs: whole.ageMaxMs,
    strips: composite?.ages.bands().map(({ top, height, captured }) => ({ top, height, ...age(captured) })) ?? [],
    monotonicMs: Math.floor(monotonicMs()),
  };
}

function describeFormat({ layout }: Composite): NonNullable<StatusEvent["picture"]> {
  const { width, height, pixelFormat, codec, thermalUnits } = layout;
  return { width, height, pixelFormat, codec, thermalUnits };
}

export function describePicture(robot: string, composite: Composite, nowMs: number): Picture {
  return { robot, ...describeFormat(composite), ...composite.snapshot(), ...describeAges(composite, nowMs) };
}

export function describeStatus(
  view: RobotView,
  composite: Composite | undefined,
  stop: StatusEvent["stop"],
  ignoredDatagrams: number,
  nowMs: number,
): StatusEvent {
  const state = view.link === "up" ? view.state : undefined;
  return {
    type: "status",
    robot: view.link === "waiting" ? null : view.robot,
    link: view.link,
    camera: state?.camera ?? "unknown",
    lowBandwidth: state?.lowBandwidth ?? null,
    stop,
    picture: composite ? describeFormat(composite) : null,
    ...describeAges(composite, nowMs),
    rung: state?.rung ?? null,
    roundTripMs: state?.roundTripMs ?? null,
    queueDelayMs: state?.queueDelayMs ?? null,
    loss: state?.loss ?? null,
    ignoredDatagrams,
  };
}
