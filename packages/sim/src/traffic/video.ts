import type { Emission, VideoModel } from "./model.js";

export function* video(model: VideoModel, random: () => number): Generator<Emission, never> {
  const { fps, gop = 1, phase } = model;
  const { iBytes, pBytes } = frameSizes(model);
  const [firstFrame, offset] = phase === "aligned" ? [0, 0] : [Math.floor(random() * gop), random()];
  for (let count = 0; ; count++) {
    yield { atMs: ((offset + count) * 1000) / fps, sizeBytes: (firstFrame + count) % gop === 0 ? iBytes : pBytes };
  }
}

export function frameSizes(model: VideoModel): { iBytes: number; pBytes: number; meanBytes: number } {
  const { sizeBytes, gop = 1, iFrameBytes = 1, pFrameBytes = 1 } = model;
  const patternMeanBytes = (iFrameBytes + (gop - 1) * pFrameBytes) / gop;
  const meanBytes = sizeBytes ?? patternMeanBytes;
  const scaled = (bytes: number): number => Math.round((bytes * meanBytes) / patternMeanBytes);
  return { iBytes: scaled(iFrameBytes), pBytes: scaled(gop === 1 ? iFrameBytes : pFrameBytes), meanBytes };
}
