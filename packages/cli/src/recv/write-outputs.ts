import { writeEvents, writeFrames } from "@emberlink/adapters/output";
import type { Receiver } from "@emberlink/api";
import type { RecvCommandSettings } from "@emberlink/config";
import { stateDirOf } from "@emberlink/link";
import { type FrameShape, formatSize, sameShape } from "@emberlink/media";
import type { Display } from "../terminal/display.js";
import { choosePictures } from "./choose-pictures.js";
import { adviseWatching } from "./play-command.js";

/**
 * Writes `--events` and `--frames-out` until `stop` aborts. The end of one output must not cost the others their
 * alerts, so `stop` is aborted only when the last one ends, with its error as the reason. Throws at once if one cannot
 * be opened.
 */
export function writeOutputs(
  receiver: Receiver,
  settings: RecvCommandSettings,
  display: Display,
  stop: AbortController,
): Promise<unknown> {
  const { events, framesOut, size, pixelFormat, markStale = false, robot, stream } = settings;
  const logShape = (written: FrameShape, source: FrameShape): void => {
    const from = sameShape(written, source) ? "" : ` from ${source.width}x${source.height} ${source.pixelFormat}`;
    if (size === undefined && source.width * source.height > written.width * written.height) {
      const remedy = `to keep its detail, give recv --size ${formatSize(source)}`;
      display.log(`the picture has grown, but --frames-out keeps its first size; ${remedy}`);
    }
    display.log(
      `writing ${written.width}x${written.height} ${written.pixelFormat} frames${from}; ${adviseWatching(written, markStale)}`,
    );
  };
  const outputs = new Map<string, Promise<void>>();
  if (framesOut !== undefined) {
    const chosen = choosePictures(receiver, { robot, stream }, display);
    outputs.set(
      "--frames-out",
      writeFrames(chosen, framesOut, { size, pixelFormat, markStale }, logShape, stop.signal),
    );
  }
  if (events !== undefined)
    outputs.set("--events", writeEvents(receiver, events, stop.signal, stateDirOf(settings.stateDir)));

  const { socket, record, console: page, foxglove, mavlink, videoOut, webhook, nats } = settings;
  const endless = [socket, record, page, foxglove, mavlink, videoOut?.length, webhook, nats].filter(Boolean);
  let open = outputs.size + endless.length;
  const watch = async ([flag, output]: [string, Promise<void>]): Promise<void> => {
    const error = await output.catch((caught: Error) => caught);
    if (stop.signal.aborted) return;
    if (--open > 0) return display.log(`${flag} has stopped: ${error?.message ?? "its reader has gone"}`);
    stop.abort(error);
  };
  return Promise.all([...outputs].map(watch));
}
