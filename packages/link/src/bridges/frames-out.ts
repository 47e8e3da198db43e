import { closeSync, constants, openSync, readSync } from "node:fs";
import { convert, type FrameShape, frameBytes, resize, sameShape } from "@emberlink/codec";
import type { Receiver } from "../receiver/types.js";
import type { ShapeSettings } from "../settings.js";
import { feedOutput, writeThrough } from "./output.js";

/** The most that an unprivileged program can make a pipe hold on Linux. */
const MAX_PIPE_BYTES = 1 << 20;

/**
 * Writes the whole picture, raw, each time that it changes. Raw frames have no framing, so the size and format of the
 * first hold for all, and `onShape` is told them.
 */
export function writeFrames(
  receiver: Receiver,
  path: string,
  wanted: ShapeSettings,
  onShape: (shape: FrameShape, source: FrameShape) => void,
  signal: AbortSignal,
): Promise<void> {
  let shape: FrameShape | undefined;
  let source: FrameShape | undefined;
  const scratch = Buffer.allocUnsafeSlow(MAX_PIPE_BYTES);

  return feedOutput(
    path,
    "w",
    async (stream, pipePath) => {
      for await (const picture of receiver.pictures()) {
        const { width, height, pixelFormat } = picture;
        shape ??= { ...(wanted.size ?? { width, height }), pixelFormat: wanted.pixelFormat ?? pixelFormat };
        if (!source || !sameShape(source, picture)) {
          source = { width, height, pixelFormat };
          onShape(shape, source);
        }
        const { data } = resize(convert(picture, shape.pixelFormat), shape);
        const unread = pipePath === undefined ? 0 : takeBack(pipePath, scratch);
        // The reader may be in the middle of a frame, whose rest it must still get.
        const rest = scratch.subarray(0, unread % frameBytes(shape));
        await writeThrough(stream, rest.length > 0 ? Buffer.concat([rest, data]) : data);
      }
    },
    signal,
  );
}

/**
 * Empties a pipe from our side, and tells how many bytes it held. A pipe holds over a dozen small frames, and a slow
 * reader would stay that far behind for ever. One read takes all that is there, so it cannot interleave with theirs.
 */
function takeBack(pipePath: string, into: Uint8Array): number {
  let fd: number | undefined;
  try {
    fd = openSync(pipePath, constants.O_RDONLY | constants.O_NONBLOCK);
    return readSync(fd, into);
  } catch {
    // It is empty, or not ours to read.
    return 0;
  } finally {
    // Held open, it would hide from us that the reader has left.
    if (fd !== undefined) closeSync(fd);
  }
}
