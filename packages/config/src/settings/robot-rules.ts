// The robot's settings that can change while it runs. Users keep these in files, so a key is never renamed.

import { DEFAULT_TOPIC_RULES, withDefaults } from "@emberlink/protocol";
import * as z from "zod/mini";
import { controlFaults } from "../controls/control-faults.js";
import { controlKeys } from "../controls/control-settings.js";
import { optional, withDefault } from "../schema/documentation.js";
import {
  byName,
  numberSetting,
  oneOf,
  onOrOff,
  orOff,
  readNumber,
  readOnOrOff,
  setting,
  shortName,
  topicName,
} from "../schema/values.js";

/** The limit on the entries of one section, such as `topics`. */
const MAX_NAMES = 256;
const UNBOUNDED = Number.POSITIVE_INFINITY;
const DEFAULT_BUDGET_MS = 1000;
const MAX_BUDGET_MS = 600_000;
const MAX_RETENTION_S = 86_400;
const MAX_DATAPOINT_HZ = 20;
const DEFAULTS = DEFAULT_TOPIC_RULES.lowBandwidth;

const duration = numberSetting(1, MAX_BUDGET_MS, "whole number");

const durationOrOff = orOff(duration);
/** With a factor under two, one late sample would count as a stall. */
const stallFactor = orOff(numberSetting(2, 1000));

const command = z.strictObject({
  budgetMs: withDefault(duration, DEFAULT_BUDGET_MS, "the command is dropped if it may be older than this"),
  deadmanMs: optional(
    durationOrOff,
    "a failsafe is raised when these commands have stopped for this long",
    "1000 for drive and a pad; for other names, when the link is lost",
  ),
  maxPictureAgeMs: optional(
    durationOrOff,
    "the command is refused if the operator's picture was older than this",
    "2000 for drive on a robot with a camera; otherwise off",
  ),
  stream: optional(shortName, "the stream whose picture max_picture_age_ms tests", "the first"),
  duringStop: optional(onOrOff, "the command still works while the robot is stopped, as a light may", "false"),
  control: z.optional(controlKeys),
});

const request = z.strictObject({
  budgetMs: withDefault(duration, DEFAULT_BUDGET_MS, "an answer that takes longer is a miss"),
});

const maxHz = numberSetting(0.001, 1000);
const weight = numberSetting(0.01, 100);

/** What a subscriber may ask of a topic. */
export const topicDemand = z.strictObject({ maxHz: z.optional(maxHz), weight: z.optional(weight) });

const topic = z.strictObject({
  maxHz: optional(maxHz, "the highest rate of this topic or telemetry name on the link", "no limit"),
  weight: optional(weight, "a topic's share of the link, against other topics and the pictures' 1", "1"),
  lowBandwidth: withDefault(oneOf(["cap", "keep"]), "cap", "keep exempts this name from datapoint_max_hz"),
  retentionS: withDefault(numberSetting(0, MAX_RETENTION_S), 0, "how long unsent samples are kept for backfill"),
  expected: withDefault(onOrOff, false, "report never_seen if this name does not appear"),
  stallFactor: optional(stallFactor, "the stall factor of this name", "the top-level stall_factor"),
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

const atLeast = (min: number) => numberSetting(min, UNBOUNDED, "whole number");

const lowBandwidth = z
  .strictObject({
    mode: withDefault(mode, DEFAULTS.mode, "auto follows the link; on and off force low-bandwidth mode"),
    enterLagMs: withDefault(
      atLeast(100),
      DEFAULTS.enterLagMs,
      "enter when telemetry's network delay (lag) or wait to be sent (dwell) stays above this",
    ),
    enterAfterS: withDefault(atLeast(1), DEFAULTS.enterAfterS, "how long it must stay above enter_lag_ms"),
    exitLagMs: withDefault(
      atLeast(0),
      DEFAULTS.exitLagMs,
      "leave when both stay at or below this; at most enter_lag_ms",
    ),
    exitAfterS: withDefault(atLeast(1), DEFAULTS.exitAfterS, "how long they must stay at or below exit_lag_ms"),
    datapointMaxHz: withDefault(
      datapointMaxHz,
      DEFAULTS.datapointMaxHz,
      "the highest rate of each telemetry name and topic in the mode",
    ),
    camera: withDefault(oneOf(["reduce", "stop"]), DEFAULTS.camera, "whether the mode caps all streams or stops them"),
    cameraBitrateKbps: withDefault(
      numberSetting(50, 20_000, "whole number"),
      DEFAULTS.cameraBitrateKbps,
      "the cap on all streams together, headers included",
    ),
  })
  .check(({ value: { enterLagMs, exitLagMs }, issues }) => {
    if (exitLagMs <= enterLagMs) return;
    // A key left at its default has no line to point to, so the error names the other one.
    const [key, input, message] =
      exitLagMs === DEFAULTS.exitLagMs
        ? ["enterLagMs", enterLagMs, `at least {exitLagMs}, which is ${exitLagMs}`]
        : ["exitLagMs", exitLagMs, `at most {enterLagMs}, which is ${enterLagMs}`];
    issues.push({ code: "custom", path: [key], input, message });
  });

export const robotRules = z.strictObject({
  commands: byName(command, MAX_NAMES).check(({ value, issues }) => {
    for (const { path, ...fault } of controlFaults(value)) issues.push({ code: "custom", path: [...path], ...fault });
  }),
  requests: byName(request, MAX_NAMES),
  topics: byName(topic, MAX_NAMES, topicName),
  stallFactor: withDefault(
    stallFactor,
    DEFAULT_TOPIC_RULES.stallFactor,
    "a telemetry name, topic or camera has stalled after this many median periods of silence",
  ),
  lowBandwidth: z.prefault(lowBandwidth, {}),
});

export type RobotRules = z.output<typeof robotRules>;

/** Returns a warning for each combination of rules that is valid but probably a mistake. */
export function ruleWarnings({ commands, lowBandwidth }: RobotRules): string[] {
  if (lowBandwidth.camera !== "stop" || lowBandwidth.mode === "off") return [];
  return [...withDefaults(commands, true).listed]
    .filter(([, { maxPictureAgeMs }]) => typeof maxPictureAgeMs === "number")
    .map(
      ([name]) =>
        `commands.${name}.max_picture_age_ms needs a fresh picture, and low_bandwidth.camera is stop, so every such ` +
        "command is refused while the low-bandwidth mode lasts; use camera: reduce to keep control",
    );
}
