import { type Frame, frameBytes, type Size } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { formatSize } from "./options.js";
import type { Source } from "./source.js";

/** Hides the last rows of every frame, where a Lepton puts counters that would pass for very hot pixels. */
export function withoutTelemetryRows(source: Source, rows: number): Source {
  return {
    ...source,
    run: (sink, signal) =>
      source.run(
        {
          offer: (frame) => sink.offer(cutRows(frame, rows)),
          skip: (frame) => sink.skip(cutRows(frame, rows)),
          warn: (message) => sink.warn(message),
        },
        signal,
      ),
  };
}

export function requireRowsLeft(size: Size, rows: number): void {
  if (rows < size.height) return;
  throw new EmberlinkError(
    "bad_option",
    `--telemetry-rows ${rows} leaves nothing of a ${formatSize(size)} frame. A Lepton has 3 at 80x63 and 2 at 160x122.`,
  );
}

function cutRows(frame: Frame, rows: number): Frame {
  requireRowsLeft(frame, rows);
  const shape = { width: frame.width, height: frame.height - rows, pixelFormat: frame.pixelFormat };
  if (frame.pixelFormat !== "yuv420p") return { ...shape, data: frame.data.subarray(0, frameBytes(shape)) };

  const data = new Uint8Array(frameBytes(shape));
  const [from, to] = [planes(frame), planes({ ...shape, data })];
  for (const [index, plane] of to.entries()) plane.set(from[index]!.subarray(0, plane.length));
  return { ...shape, data };
}

function planes({ width, height, data }: Frame): Uint8Array[] {
  const blueStart = width * height;
  const redStart = (blueStart + data.length) / 2;
  return [data.subarray(0, blueStart), data.subarray(blueStart, redStart), data.subarray(redStart)];
}
