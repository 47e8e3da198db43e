import { DEFAULT_WEIGHT } from "../../wire/constants.js";

/** How much of the link a topic may take. */
export interface TopicLimits {
  /** The least mean time between two values. */
  readonly minIntervalMs: number;
  readonly weight: number;
}

export const NO_LIMITS: TopicLimits = { minIntervalMs: 0, weight: DEFAULT_WEIGHT };

const WEIGHT = { least: 0.01, most: 100 } as const;

/** Returns the limits that result from the robot's rule and a subscriber's request. */
export function combineLimits(a: TopicLimits, b: TopicLimits): TopicLimits {
  return {
    minIntervalMs: Math.max(a.minIntervalMs, b.minIntervalMs),
    weight: Math.min(WEIGHT.most, Math.max(WEIGHT.least, a.weight * b.weight)),
  };
}
