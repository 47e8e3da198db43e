// The encoder seeks the least squared error, where each bit counts as some error too.

import { step } from "../quantiser";

/** What a bit costs: in squared steps, in squared error, and in absolute error. */
export let bitInSteps: f32 = 0;
export let bitCost: f32 = 0;
export let bitInAbsolute: f32 = 0;
/** In squared error. */
export let squaredStep: f32 = 0;

/** Call after setting the quantiser. `thrift` scales the cost of a bit, for sizes between those of two quantisers. */
export function setThrift(thrift: f32): void {
  squaredStep = <f32>(step * step) / 64;
  bitInSteps = 0.13 * thrift;
  bitCost = bitInSteps * squaredStep;
  bitInAbsolute = 1.2 * sqrt(bitCost);
}
