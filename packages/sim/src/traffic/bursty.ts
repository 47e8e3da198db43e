import type { BurstyModel, Emission } from "./model.js";

/** An interrupted Poisson process. It begins in its steady state, so a short run has the same mean as a long one. */
export function* bursty(model: BurstyModel, random: () => number): Generator<Emission, never> {
  const { sizeBytes, rateHz, burstSize = 1, meanOnMs = 0, meanOffMs = 0 } = model;
  const exponential = (mean: number): number => -mean * Math.log(1 - random());
  let onAtMs = random() < shareOn(model) ? 0 : exponential(meanOffMs);
  for (;;) {
    const offAtMs = meanOffMs === 0 ? Number.POSITIVE_INFINITY : onAtMs + exponential(meanOnMs);
    for (let atMs = onAtMs + exponential(1000 / rateHz); atMs < offAtMs; atMs += exponential(1000 / rateHz)) {
      for (let count = 0; count < burstSize; count++) yield { atMs, sizeBytes };
    }
    onAtMs = offAtMs + exponential(meanOffMs);
  }
}

export function shareOn({ meanOnMs = 0, meanOffMs = 0 }: BurstyModel): number {
  return meanOffMs === 0 ? 1 : meanOnMs / (meanOnMs + meanOffMs);
}
