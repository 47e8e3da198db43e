import type { Finding } from "@emberlink/protocol";
import * as z from "zod/mini";

const topic = { kind: z.enum(["telemetry", "camera", "topic"]), name: z.string() };
const measure = z.nullable(z.number());

const finding: z.ZodMiniType<Finding> = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("stall"),
    ...topic,
    medianPeriodMs: z.number(),
    thresholdMs: z.number(),
    ruleVersion: z.number(),
  }),
  z.object({ type: z.literal("resumed"), ...topic, silenceMs: z.number(), ruleVersion: z.number() }),
  z.object({ type: z.literal("never_seen"), ...topic, waitedMs: z.number() }),
  z.object({ type: z.literal("dropout"), durationMs: z.number() }),
  z.object({
    type: z.literal("low_bandwidth"),
    active: z.boolean(),
    reason: z.enum(["lag", "dwell", "calm", "setting"]),
    lagMs: measure,
    dwellMs: measure,
  }),
  z.object({ type: z.literal("backfill_dropped"), count: z.number() }),
]);

/** Parses a notice about the robot's monitoring. Returns `undefined` for any other notice, even of a later version. */
export function readFinding(notice: unknown): Finding | undefined {
  return finding.safeParse(notice).data;
}
