import { likelyMeant } from "@emberlink/files";
import { z } from "zod";
import { MTU_BYTES } from "./preset.js";

// The preset file, in its own keys. Users keep these files, so a key is never renamed, removed or given a new meaning.
// Each message is worded to follow the key that it is about.

const DECIMAL = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;

function mustBe(rule: string): { error: (issue: { input?: unknown }) => string } {
  return {
    error: ({ input }) =>
      input === undefined ? `is missing; it must be ${rule}` : `must be ${rule}, not ${show(input)}`,
  };
}

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (Array.isArray(value)) return "a list";
  return typeof value === "object" && value !== null ? "a section" : String(value ?? "empty");
}

function number(least: number, most: number): z.ZodType<number> {
  const rule = mustBe(`a number from ${least.toLocaleString("en")} to ${most.toLocaleString("en")}`);
  const unquote = (value: unknown): unknown =>
    typeof value === "string" && DECIMAL.test(value) ? Number(value) : value;
  return z.preprocess(unquote, z.number(rule).min(least, rule).max(most, rule));
}

/** A mapping with these keys and no others. A key with nothing after it, or only `{}`, counts as absent. */
function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  const mapping = z.strictObject(shape, {
    error: (issue) => {
      if (issue.code !== "unrecognized_keys") return mustBe("a section of keys and values").error(issue);
      const meant = likelyMeant(issue.keys[0]!, known);
      return `is not a known key; ${meant ? `did you mean ${meant}?` : `the keys here are ${known.join(", ")}`}`;
    },
  });
  return z.preprocess((value) => {
    if (!isMapping(value)) return value;
    const isEmpty = (item: unknown): boolean => item === null || (isMapping(item) && Object.keys(item).length === 0);
    return Object.fromEntries(Object.entries(value).filter(([key, item]) => !isEmpty(item) || !known.includes(key)));
  }, mapping);
}

function isMapping(value: unknown): value is object {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item, mustBe("a list"));
}

const rateKbps = number(0.1, 100_000_000);
const milliseconds = number(0, 3_600_000);
const seconds = number(0, 31_536_000);
const span = section({ at_s: seconds, for_s: seconds });

const step = section({ at_s: seconds, rate_kbps: rateKbps.optional(), delay_ms: milliseconds.optional() }).refine(
  (given) => given.rate_kbps !== undefined || given.delay_ms !== undefined,
  "needs rate_kbps or delay_ms",
);

const directionKeys = {
  rate_kbps: rateKbps.optional(),
  delay_ms: milliseconds.optional(),
  jitter_ms: milliseconds.optional(),
  loss_percent: number(0, 100).optional(),
  loss_burst: number(1, 1_000_000).optional(),
  queue_ms: milliseconds.optional(),
  queue_bytes: number(0, 1_000_000_000).optional(),
  outages: list(span).optional(),
  stalls: list(span).optional(),
  steps: list(step).optional(),
  trace: z.string(mustBe("the path of a mahimahi trace")).optional(),
  policer: section({ rate_kbps: rateKbps, burst_bytes: number(MTU_BYTES, 1_000_000_000) }).optional(),
};
const direction = section(directionKeys);

const sizeRule = mustBe("a frame size such as 80x60");
const bounds = section({
  sender: z.enum(["defaults", "raw-classic"], mustBe("defaults or raw-classic")).optional(),
  size: z
    .string(sizeRule)
    .toLowerCase()
    .regex(/^[1-9]\d*x[1-9]\d*$/, sizeRule)
    .optional(),
  age_p50_ms: milliseconds.optional(),
  age_p95_ms: milliseconds.optional(),
  alert_p50_ms: milliseconds.optional(),
  alert_p95_ms: milliseconds.optional(),
  recovery_s: seconds.optional(),
  alerts_lost: number(0, 1_000_000).optional(),
  psnr_db: number(0, 100).optional(),
});

export const presetSchema = section({
  description: z.union([z.string(), z.number().transform(String)], mustBe("text")).optional(),
  ...directionKeys,
  up: direction.optional(),
  down: direction.optional(),
  bounds: list(bounds).optional(),
});

export type PresetKeys = z.output<typeof presetSchema>;
export type DirectionKeys = z.output<typeof direction>;
export type BoundsKeys = z.output<typeof bounds>;
