// The robot's settings that can change while it runs. Users keep these in files, so a key is never renamed.

import * as z from "zod/mini";
import { byName, numberSetting, oneOf, onOrOff, readNumber, readOnOrOff, setting, shortName } from "./values.js";

const UNBOUNDED = Number.POSITIVE_INFINITY;
const MAX_BUDGET_MS = 600_000;
const MAX_RETENTION_S = 86_400;
const MAX_DATAPOINT_HZ = 20;
/** Under two, one late sample would be a stall. */
const STALL_FACTORS = { min: 2, max: 1000 } as const;
const DEFAULT_EXIT_LAG_MS = 500;

const duration = numberSetting(1, MAX_BUDGET_MS, "whole number");
const budgetMs = z._default(duration, 1000);

const command = z.strictObject({
  budgetMs,
  deadmanMs: z.optional(duration),
  maxPictureAgeMs: z.optional(duration),
  stream: z.optional(shortName),
});

const stallFactor = setting(`a number from ${STALL_FACTORS.min} to ${STALL_FACTORS.max}, or off`, (input) => {
  if (readOnOrOff(input) === false) return "off" as const;
  const factor = readNumber(input);
  return factor >= STALL_FACTORS.min && factor <= STALL_FACTORS.max ? factor : undefined;
});

const topic = z.strictObject({
  lowBandwidth: z._default(oneOf(["cap", "keep"]), "cap"),
  retentionS: z._default(numberSetting(0, MAX_RETENTION_S), 0),
  expected: z._default(onOrOff, false),
  stallFactor: z.optional(stallFactor),
});

const mode = setting("one of auto, on, off", (input) => {
  const on = readOnOrOff(input);
  if (on !== undefined) return on ? ("on" as const) : ("off" as const);
  return typeof input === "string" && input.trim().toLowerCase() === "auto" ? ("auto" as const) : undefined;
});

const datapointMaxHz = setting(`a number above 0 and at most ${MAX_DATAPOINT_HZ}`, (input) => {
  const hz = readNumber(input);
  return hz > 0 && hz <= MAX_DATAPOINT_HZ ? hz : undefined;
});

const lowBandwidth = z
  .strictObject({
    mode: z._default(mode, "auto"),
    enterLagMs: z._default(numberSetting(100, UNBOUNDED, "whole number"), 2000),
    enterAfterS: z._default(numberSetting(1, UNBOUNDED, "whole number"), 10),
    exitLagMs: z._default(numberSetting(0, UNBOUNDED, "whole number"), DEFAULT_EXIT_LAG_MS),
    exitAfterS: z._default(numberSetting(1, UNBOUNDED, "whole number"), 60),
    datapointMaxHz: z._default(datapointMaxHz, 1),
    camera: z._default(oneOf(["reduce", "stop"]), "reduce"),
    cameraBitrateKbps: z._default(numberSetting(50, 20_000, "whole number"), 300),
  })
  .check(({ value: { enterLagMs, exitLagMs }, issues }) => {
    if (exitLagMs <= enterLagMs) return;
    // A key left at its default has no line to point to, so the other one takes the blame.
    const [key, input, message] =
      exitLagMs === DEFAULT_EXIT_LAG_MS
        ? ["enterLagMs", enterLagMs, `at least {exitLagMs}, which is ${exitLagMs}`]
        : ["exitLagMs", exitLagMs, `at most {enterLagMs}, which is ${enterLagMs}`];
    issues.push({ code: "custom", path: [key], input, message });
  });

export const robotRules = z.strictObject({
  commands: byName(command),
  requests: byName(z.strictObject({ budgetMs })),
  topics: byName(topic),
  stallFactor: z._default(stallFactor, 5),
  lowBandwidth: z.prefault(lowBandwidth, {}),
});

export type RobotRules = z.output<typeof robotRules>;
