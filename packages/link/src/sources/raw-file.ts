import { closeSync, fstatSync, openSync, read } from "node:fs";
import { basename } from "node:path";
import { promisify } from "node:util";
import { type Frame, type FrameShape, frameBytes } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { DEFAULT_FPS, type SourceOptions } from "./options.js";
import { pacedSource } from "./paced.js";
import { contradictedShape, describeShape, lengthMisfit } from "./raw-shape.js";
import type { Source } from "./source.js";
import { reading, unreadable } from "./unreadable.js";

const readAt = promisify(read);

export interface RawFile {
  readonly name: string;
  /** A path, or a descriptor that is already open and is left so. */
  readonly file: string | number;
  readonly lengthBytes: number;
}

/** Plays a file of raw frames, reading each as it is needed. A run that follows a failure goes on from there. */
export function rawFileSource({ name, file, lengthBytes }: RawFile, shape: FrameShape, options: SourceOptions): Source {
  const bytes = frameBytes(shape);
  const named = typeof file === "string" ? contradictedShape(basename(file), shape) : undefined;
  const countFrames = (totalBytes: number): number => {
    if (totalBytes === 0) throw new EmberlinkError("source_failed", `There are no frames in ${name}: it is empty.`);
    if (totalBytes % bytes !== 0) throw lengthMisfit(name, totalBytes, shape, named);
    return totalBytes / bytes;
  };
  countFrames(lengthBytes);
  /** The frame at which the last run failed, if it did. Earlier ones must not be shown again as new. */
  let failedAt: number | undefined;

  return {
    async run(sink, signal) {
      if (named && failedAt === undefined) {
        sink.warn(
          `The name of ${name} says ${describeShape(named)}, but it is read as ${describeShape(shape)}. ` +
            "If the name is right, correct --size or --pixel-format.",
        );
      }
      const buffers = [new Uint8Array(bytes), new Uint8Array(bytes)];
      const descriptor = typeof file === "number" ? file : reading(name, () => openSync(file, "r"));
      let [count, index] = [0, failedAt ?? 0];
      const nextFrame = async (): Promise<Frame | undefined> => {
        if (index >= count && !options.loop) return undefined;
        const data = buffers[index % 2]!;
        const { bytesRead } = await readAt(descriptor, data, 0, bytes, (index % count) * bytes).catch((cause) => {
          throw unreadable(name, cause);
        });
        if (bytesRead < bytes)
          throw new EmberlinkError(
            "source_failed",
            `Cannot read ${name}: it was cut short while playing. Play a copy.`,
          );
        index += 1;
        return { ...shape, data };
      };
      try {
        count = countFrames(fstatSync(descriptor).size);
        await pacedSource(nextFrame, options.fps ?? DEFAULT_FPS).run(sink, signal);
        failedAt = undefined;
      } catch (error) {
        failedAt = index;
        throw error;
      } finally {
        if (descriptor !== file) closeSync(descriptor);
      }
    },
  };
}
