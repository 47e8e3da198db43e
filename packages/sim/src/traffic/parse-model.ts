import * as z from "zod/mini";
import {
  check,
  isMapping,
  list,
  mustBe,
  name,
  number,
  oneOf,
  type Refuse,
  type Schema,
  type Spell,
  section,
} from "../schema-parts.js";
import type { TrafficModel, Trigger, VideoModel } from "./model.js";
import { frameSizes } from "./video.js";

/** Of JSON. The least has room for a serial number, and the most is the link's own limit. */
export const SIZE_BYTES = { least: 8, most: 262_144 } as const;
export const MAX_DURATION_S = 86_400;
export const MAX_TRIGGERS = 10_000;

export const sizeBytes = number(SIZE_BYTES.least, SIZE_BYTES.most, "whole number");
export const seed = z.prefault(number(0, 2 ** 32 - 1, "whole number"), 1);
const phase = z.optional(oneOf(["random", "aligned"]));
const spanMs = (least: number): Schema<number> => number(least, 1000 * MAX_DURATION_S);

const MODEL_KEYS = {
  periodic: { sizeBytes, periodMs: spanMs(0.1), phase, jitterMs: z.optional(spanMs(0)) },
  bursty: {
    sizeBytes,
    rateHz: number(0.001, 10_000),
    burstSize: z.optional(number(1, 10_000, "whole number")),
    meanOnMs: z.optional(spanMs(10)),
    meanOffMs: z.optional(spanMs(0)),
  },
  video: {
    fps: number(0.01, 1000),
    sizeBytes: z.optional(sizeBytes),
    gop: z.optional(number(1, 10_000, "whole number")),
    iFrameBytes: z.optional(sizeBytes),
    pFrameBytes: z.optional(sizeBytes),
    phase,
  },
  event: { sizeBytes, trigger: name() },
} as const;
const modelName = oneOf(Object.keys(MODEL_KEYS) as (keyof typeof MODEL_KEYS)[]);
const PATTERN_KEYS = ["gop", "iFrameBytes", "pFrameBytes"] as const;

export function triggerList(spell: Spell): Schema<Trigger[]> {
  const trigger = section({ name: name(), atS: number(0, MAX_DURATION_S), id: z.optional(name()) }, spell);
  return z.prefault(list(trigger, MAX_TRIGGERS), []);
}

/** Checks a section that holds a model's keys, and `others` beside them. */
export function parseModel<Others extends z.core.$ZodShape>(
  value: unknown,
  others: Others,
  spell: Spell,
  refuse: Refuse,
): TrafficModel & z.output<z.ZodMiniObject<Others>> {
  if (!isMapping(value)) throw refuse([], mustBe("a section of keys and values").error({ input: value }));
  const chosen = modelName.safeParse(value.model).data;
  // With no model to go by, every model's keys are known, so that a misspelt "model" is told as that.
  const keys = chosen ? MODEL_KEYS[chosen] : Object.assign({}, ...Object.values(MODEL_KEYS));
  const schema: Schema<unknown> = section({ model: modelName, ...keys, ...others }, spell);
  const model = check(schema, value, refuse) as TrafficModel;

  const broken = (key: string, rule: string): Error => refuse([spell(key)], rule);
  if (model.model === "periodic" && (model.jitterMs ?? 0) > model.periodMs)
    throw broken("jitterMs", `must be at most ${spell("periodMs")}, which is ${model.periodMs}`);
  if (model.model === "bursty" && model.meanOffMs && model.meanOnMs === undefined)
    throw broken("meanOnMs", `is missing; ${spell("meanOffMs")} needs it`);
  if (model.model === "video") checkFrames(model, spell, broken);
  return model as TrafficModel & z.output<z.ZodMiniObject<Others>>;
}

function checkFrames(model: VideoModel, spell: Spell, broken: (key: string, rule: string) => Error): void {
  const pattern = PATTERN_KEYS.map(spell).join(", ");
  const missing = PATTERN_KEYS.filter((key) => model[key] === undefined);
  if (missing.length === PATTERN_KEYS.length) {
    if (model.sizeBytes === undefined) throw broken("sizeBytes", `is missing; give it, or all of ${pattern}`);
  } else if (missing[0]) {
    throw broken(missing[0], `is missing; a pattern needs all of ${pattern}`);
  }
  const { least, most } = SIZE_BYTES;
  const { iBytes, pBytes } = frameSizes(model);
  const unfit = [iBytes, pBytes].find((bytes) => bytes < least || bytes > most);
  if (unfit === undefined) return;
  const [bytes, limit] = [unfit, most].map((count) => count.toLocaleString("en"));
  throw broken("sizeBytes", `scales a frame to ${bytes} bytes; each must have from ${least} to ${limit}`);
}
