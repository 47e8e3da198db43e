import type { RecordedStream, Recording } from "@emberlink/adapters/mcap";
import { type Size, withinFrameLimit } from "@emberlink/media";

/** A smaller picture is enlarged by a whole factor. Players would blur it, and the marks need room. */
const MIN_LONG_SIDE = 640;
/** The captions fit in this. A thinner picture gets black bars. */
const MIN_VIDEO: Size = { width: 320, height: 180 };

/** Both ends count from the recording's start. */
export interface TimeRange {
  readonly fromMs: number;
  readonly toMs: number;
}

/** Reads every event once. Returns the run's length, and a size of video that suits the range's largest picture. */
export function surveyStream(
  recording: Recording,
  stream: RecordedStream,
  { fromMs, toMs }: TimeRange,
  onProgress?: (share: number) => void,
): { durationMs: number; size: Size } {
  let durationMs = 0;
  let largest: Size | undefined;
  const consider = (size: Size | null | undefined): void => {
    if (size && withinFrameLimit(size) && areaOf(size) > (largest ? areaOf(largest) : 0)) largest = size;
  };
  for (const { atMs, value: event } of recording.events(-1, onProgress)) {
    durationMs = Math.max(durationMs, atMs);
    if (event.type === "status" && event.robot === stream.robot && atMs >= fromMs && atMs <= toMs)
      consider(event.streams.find(({ name }) => name === stream.stream)?.picture);
  }
  // A short range may have no status, and an early one no picture.
  consider(recording.pictureAt(stream, toMs)?.value.ages);
  if (!largest) consider(recording.pictureAt(stream, Number.POSITIVE_INFINITY)?.value.ages);
  return { durationMs, size: videoSize(largest ?? MIN_VIDEO) };
}

function areaOf({ width, height }: Size): number {
  return width * height;
}

/** H.264 in 4:2:0 has no odd sizes. */
function videoSize({ width, height }: Size): Size {
  const factor = Math.ceil(MIN_LONG_SIDE / Math.max(width, height));
  const side = (pixels: number, least: number): number => Math.max(least, 2 * Math.ceil((factor * pixels) / 2));
  return { width: side(width, MIN_VIDEO.width), height: side(height, MIN_VIDEO.height) };
}
