// The preset file, in its own keys. Users keep these files, so a key is never renamed, removed or given a new meaning.

import * as z from "zod/mini";
import { list, mustBe, number, section } from "../schema-parts.js";
import { MTU_BYTES } from "./preset.js";

const rateKbps = number(0.1, 100_000_000);
const milliseconds = number(0, 3_600_000);
const seconds = number(0, 31_536_000);
const span = section({ at_s: seconds, for_s: seconds });

const step = section({ at_s: seconds, rate_kbps: z.optional(rateKbps), delay_ms: z.optional(milliseconds) }).check(
  z.refine((given) => given.rate_kbps !== undefined || given.delay_ms !== undefined, "needs rate_kbps or delay_ms"),
);

const directionKeys = {
  rate_kbps: z.optional(rateKbps),
  delay_ms: z.optional(milliseconds),
  jitter_ms: z.optional(milliseconds),
  loss_percent: z.optional(number(0, 100)),
  loss_burst: z.optional(number(1, 1_000_000)),
  queue_ms: z.optional(milliseconds),
  queue_bytes: z.optional(number(0, 1_000_000_000)),
  outages: z.optional(list(span)),
  stalls: z.optional(list(span)),
  steps: z.optional(list(step)),
  trace: z.optional(z.string(mustBe("the path of a mahimahi trace"))),
  policer: z.optional(section({ rate_kbps: rateKbps, burst_bytes: number(MTU_BYTES, 1_000_000_000) })),
};
const direction = section(directionKeys);

const sizeRule = mustBe("a frame size such as 80x60");
const bounds = section({
  sender: z.optional(z.enum(["defaults", "raw-classic"], mustBe("defaults or raw-classic"))),
  size: z.optional(z.string(sizeRule).check(z.toLowerCase(), z.regex(/^[1-9]\d*x[1-9]\d*$/, sizeRule))),
  age_p50_ms: z.optional(milliseconds),
  age_p95_ms: z.optional(milliseconds),
  alert_p50_ms: z.optional(milliseconds),
  alert_p95_ms: z.optional(milliseconds),
  recovery_s: z.optional(seconds),
  alerts_lost: z.optional(number(0, 1_000_000)),
  psnr_db: z.optional(number(0, 100)),
});

export const presetSchema = section({
  description: z.optional(z.union([z.string(), z.pipe(z.number(), z.transform(String))], mustBe("text"))),
  ...directionKeys,
  up: z.optional(direction),
  down: z.optional(direction),
  bounds: z.optional(list(bounds)),
});

export type PresetKeys = z.output<typeof presetSchema>;
export type DirectionKeys = z.output<typeof direction>;
export type BoundsKeys = z.output<typeof bounds>;
