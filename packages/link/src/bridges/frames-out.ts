import { convert, type FrameShape, resize, sameShape } from "@emberlink/codec";
import type { Picture, Receiver } from "../receiver/types.js";
import type { ShapeSettings } from "../settings.js";
import { FramePipe } from "./frame-pipe.js";
import { type Feed, feedOutput, writeThrough } from "./output.js";

/**
 * Writes the whole picture, raw, each time that it changes. Raw frames have no framing, so the size and format of the
 * first hold for all, and `onShape` is told them.
 */
export function writeFrames(
  receiver: Pick<Receiver, "pictures">,
  path: string,
  wanted: ShapeSettings,
  onShape: (shape: FrameShape, source: FrameShape) => void,
  signal: AbortSignal,
): Promise<void> {
  let shape: FrameShape | undefined;
  let source: FrameShape | undefined;

  const render = (picture: Picture): Uint8Array => {
    const { width, height, pixelFormat } = picture;
    shape ??= { ...(wanted.size ?? { width, height }), pixelFormat: wanted.pixelFormat ?? pixelFormat };
    if (!source || !sameShape(source, picture)) {
      source = { width, height, pixelFormat };
      onShape(shape, source);
    }
    return resize(convert(picture, shape.pixelFormat), shape).data;
  };

  const feed: Feed = async (stream, pipe) => {
    if (!pipe) {
      for await (const picture of receiver.pictures()) await writeThrough(stream, render(picture));
      return;
    }
    const failed = new AbortController();
    const frames = new FramePipe(pipe, (error) => failed.abort(error));
    try {
      for await (const picture of receiver.pictures({ signal: failed.signal })) frames.offer(render(picture));
      await frames.drain();
      failed.signal.throwIfAborted();
    } finally {
      frames.stop();
    }
  };
  return feedOutput(path, "w", feed, signal);
}
