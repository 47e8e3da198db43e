import { type MadeAt, monotonicMs, type Sender } from "@emberlink/link";
import { type FrameOptions, type ImageFormat, type InputFrame, isImageFormat } from "@emberlink/media";
import { EmberlinkError } from "@emberlink/protocol";
import type { Handler } from "./client-connection.js";
import { fieldsOf } from "./fields.js";
import { ImageFrames } from "./image-frames.js";
import { MAX_FRAME_BYTES } from "./line-reader.js";
import type { TimeOfLine } from "./line-server.js";

const SHAPE_FIELDS = ["width", "height", "pixelFormat", "stride", "telemetryRows"] as const;
const OPTION_FIELDS = ["stream", "stamp", "frameId", "depth"] as const;

type FrameLine = Omit<InputFrame, "data" | "pixelFormat"> &
  FrameOptions &
  MadeAt & {
    readonly pixelFormat: InputFrame["pixelFormat"] | ImageFormat;
    readonly bytes: unknown;
    readonly skipped?: unknown;
  };

/**
 * Handles one client's frames. The `taken` reply lets the client hold back its newest frame until the socket is empty.
 * It may send the frames that it passed over as `skipped`, and those are only checked for hot spots. For a compressed
 * frame it returns a promise, which resolves once the frame has been answered.
 */
export function frameHandler(
  sender: Sender,
  timeOf: TimeOfLine,
): (...line: Parameters<Handler>) => Promise<void> | undefined {
  const images = new ImageFrames();
  let lastAtMs = Number.NEGATIVE_INFINITY;
  return (request, reply, data) => {
    const line = fieldsOf<FrameLine>(request, [...SHAPE_FIELDS, "bytes", ...OPTION_FIELDS, "skipped", "madeAtMs"]);
    const {
      width,
      height,
      pixelFormat,
      stride,
      telemetryRows,
      bytes,
      stream,
      stamp,
      frameId,
      depth,
      skipped = false,
    } = line;
    if (typeof bytes === "number" && bytes > MAX_FRAME_BYTES)
      throw new EmberlinkError("too_large", `a frame of ${bytes} bytes is past the limit of ${MAX_FRAME_BYTES}`);
    if (!data) throw new EmberlinkError("bad_input", `a frame needs "bytes": how many follow its line`);
    if (typeof skipped !== "boolean") throw new EmberlinkError("bad_input", `"skipped" must be true or false`);
    const timeMs = timeOf(request);
    // The start of a pause is estimated early, which must not put this frame before the previous one.
    const exact = skipped || timeMs === undefined || "madeAtMs" in request;
    const madeAtMs = (exact ? timeMs : Math.max(timeMs, lastAtMs)) ?? monotonicMs();
    const take = (frame: InputFrame | undefined): void => {
      const options = { stream, stamp, frameId, depth, madeAtMs };
      const inspected = frame && skipped ? sender.inspectFrame(frame, options) : undefined;
      if (frame && !skipped) {
        sender.offerFrame(frame, options);
        lastAtMs = madeAtMs;
      }
      reply({ type: "taken", stream, inspected });
    };
    if (!isImageFormat(pixelFormat)) return void take({ width, height, pixelFormat, stride, telemetryRows, data });
    // A skipped frame must not replace one that waits to be shown.
    return images
      .decode(JSON.stringify([stream, skipped]), pixelFormat, data)
      .then((frame) => take(frame && { ...frame, telemetryRows }))
      .catch(reply.refuse);
  };
}
