import type { Emission, PeriodicModel } from "./model.js";

export function* periodic(model: PeriodicModel, random: () => number): Generator<Emission, never> {
  const { sizeBytes, periodMs, phase, jitterMs = 0 } = model;
  const offsetMs = phase === "aligned" ? 0 : random() * periodMs;
  for (let count = 0; ; count++) yield { atMs: offsetMs + count * periodMs + random() * jitterMs, sizeBytes };
}
