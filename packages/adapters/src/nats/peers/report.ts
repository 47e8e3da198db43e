// What one receiver tells another that polls it.

import type { StatusEvent } from "@emberlink/link";
import { MAX_NAME_BYTES, MAX_ROBOTS, type VehicleState } from "@emberlink/protocol";
import * as z from "zod/mini";
import type { RobotSummary } from "../cluster.js";

export const REPORT_VERSION = 1;
const MAX_URL_LENGTH = 2048;

export const peerName = z.string().check(z.minLength(1), z.maxLength(MAX_NAME_BYTES));
const measure = z.nullable(z.number().check(z.nonnegative()));

const summary: z.ZodMiniType<RobotSummary> = z.object({
  link: z.enum(["waiting", "up", "lost"]),
  camera: z.enum(["unknown", "none", "live", "stalled"]),
  stop: z.nullable(
    z.object({
      id: peerName,
      confirmed: z.boolean(),
      vehicle: z.optional(z.custom<VehicleState>((state) => peerName.safeParse(state).success)),
    }),
  ),
  clash: z.boolean(),
  lowBandwidth: z.boolean(),
  stateFault: z.boolean(),
  pictureAgeMaxMs: measure,
  roundTripMs: measure,
  loss: measure,
});

/** This much is the same in every version. */
export const reportHeader = z.object({ version: z.number(), name: peerName });

export const report = z.object({
  version: z.literal(REPORT_VERSION),
  name: peerName,
  consoleUrl: z.nullable(z.url({ protocol: /^https?$/ }).check(z.maxLength(MAX_URL_LENGTH))),
  /** How old the oldest of the summaries was when it was sent. */
  ageMs: z.number().check(z.nonnegative()),
  robots: z.array(z.tuple([peerName, summary])).check(z.maxLength(MAX_ROBOTS)),
});

export type Report = z.output<typeof report>;

export function summarize(status: StatusEvent): RobotSummary {
  const { link, camera, stop, clash, pictureAgeMaxMs, roundTripMs, loss } = status;
  const faults = { lowBandwidth: status.lowBandwidth === true, stateFault: status.stateError !== null };
  return { link, camera, stop, clash, pictureAgeMaxMs, roundTripMs, loss, ...faults };
}
