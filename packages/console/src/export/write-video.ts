import type { RecordedStream, Recording } from "@emberlink/adapters/mcap";
import { FrameRenderer, type RenderSettings } from "./frame-renderer.js";
import { encodeMp4, FRAMES_PER_SECOND } from "./mp4-encoder.js";
import { StreamView } from "./stream-view.js";
import type { TimeRange } from "./survey.js";

export interface VideoSettings extends RenderSettings {
  readonly recording: Recording;
  readonly stream: RecordedStream;
  readonly range: TimeRange;
}

export interface VideoHost {
  readonly signal: AbortSignal;
  /** It is called at most once, if some H.264 cannot be shown. */
  warn(message: string): void;
  /** The share is always between 0 and 1. */
  onProgress(share: number): void;
}

/** Writes what the console showed of a stream as an MP4 file, in real time. `path` must be absolute, and is overwritten. */
export async function writeVideo(path: string, settings: VideoSettings, host: VideoHost): Promise<void> {
  const { recording, stream, range, size } = settings;
  const { startedAt } = recording.opening!;
  const view = new StreamView(recording, stream, host.warn);
  const renderer = new FrameRenderer(settings, startedAt);
  const count = Math.max(1, Math.round(((range.toMs - range.fromMs) * FRAMES_PER_SECOND) / 1000));

  async function* frames(): AsyncGenerator<Uint8Array, void> {
    for (let index = 0; index < count; index++) {
      yield renderer.render(await view.at(range.fromMs + (1000 * index) / FRAMES_PER_SECOND)).data;
      host.onProgress((index + 1) / (count + 1));
    }
  }
  try {
    await encodeMp4({ path, size, startsAt: new Date(startedAt.getTime() + range.fromMs) }, frames(), host.signal);
  } finally {
    await view.close();
  }
}
