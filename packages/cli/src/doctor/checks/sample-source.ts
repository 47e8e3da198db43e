import type { StreamSettings } from "@emberlink/config";
import { checkFrame, type Frame, isDepth, type Source, ThermalMonitor } from "@emberlink/media";
import { failure, ok, type Result, resultOf } from "./check.js";

const FRAMES = 3;
/** How long to wait for more frames after the first. A still image has only one. */
const REST_MS = 1500;
const AFTER_WARNING_MS = 250;
const CHECK_SOURCE = "check --source, --size and --pixel-format";

/** Reads a few frames, and checks them as `send` would. Returns `undefined` if none came within `timeoutMs`. */
export async function sampleSource(
  source: Source,
  { alertAbove, depth, thermalUnits = source.thermalUnits ?? "counts" }: StreamSettings,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Result | undefined> {
  const enough = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const endAfter = (ms: number): void => {
    clearTimeout(timer);
    timer = setTimeout(() => enough.abort(), ms);
  };
  endAfter(timeoutMs);
  let [frames, shape, trouble] = [0, "", undefined as string | undefined];
  const thermal = new ThermalMonitor(alertAbove, {
    alert: () => "",
    send: () => {},
    publish: () => {},
    warn: ({ message }) => {
      trouble ??= message;
    },
  });
  const take = (frame: Frame): void => {
    checkFrame(frame);
    if (!isDepth(frame, depth)) thermal.inspect(frame, frame.pixelFormat === "gray16le" ? thermalUnits : "counts", 0);
    shape = `${frame.width}x${frame.height} ${frame.pixelFormat}`;
    if (++frames >= FRAMES) enough.abort();
    if (frames === 1) endAfter(REST_MS);
  };
  const warn = (message: string): void => {
    trouble ??= message;
    // A source may warn of a frame that it is about to give, as when it scales one to fit.
    endAfter(AFTER_WARNING_MS);
  };
  try {
    await source.run(
      { ignoresHotSpots: alertAbove === undefined, offer: take, skip: take, warn },
      AbortSignal.any([enough.signal, signal]),
    );
  } catch (error) {
    return failure(error, CHECK_SOURCE);
  } finally {
    clearTimeout(timer);
  }
  if (trouble !== undefined) return resultOf(frames > 0 ? "warn" : "fail", trouble, CHECK_SOURCE);
  return frames > 0 ? ok(`it gives ${shape} frames`) : undefined;
}
