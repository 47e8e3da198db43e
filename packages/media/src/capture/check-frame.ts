import { EmberlinkError, type ErrorCode } from "@emberlink/protocol";
import { formatSize, MAX_FRAME, withinFrameLimit } from "../frame/frame.js";
import {
  INPUT_FORMATS,
  type InputFrame,
  type InputShape,
  inputBytes,
  planesOf,
  rowBytes,
  strideFault,
} from "../frame/input-frame.js";
import { MAX_TELEMETRY_ROWS } from "./telemetry-rows.js";

/** Throws an `EmberlinkError` unless this is a valid frame. A JavaScript caller may pass anything. */
export function checkFrame(frame: InputFrame): void {
  const { width, height, pixelFormat, data, telemetryRows = 0 } = frame;
  if (!(Number.isInteger(width) && Number.isInteger(height) && width > 0 && height > 0))
    refuse(`a frame's width and height must be whole numbers above 0, not ${width}x${height}`);
  if (!withinFrameLimit({ width, height }))
    refuse(`a ${width}x${height} frame is past the limit of ${formatSize(MAX_FRAME)}`, "too_large");
  if (!INPUT_FORMATS.includes(pixelFormat))
    refuse(`a frame's pixelFormat must be one of ${INPUT_FORMATS.join(", ")}, not ${pixelFormat}`);
  if ((data as unknown) instanceof Uint16Array) {
    refuse(
      `a frame's data must be bytes, not a Uint16Array; with pixelFormat "gray16le", ` +
        "give new Uint8Array(data.buffer, data.byteOffset, data.byteLength)",
    );
  }
  const fault = strideFault(frame);
  if (fault) refuse(`a frame's stride ${fault}`);
  const mostRows = Math.min(MAX_TELEMETRY_ROWS, height - 1);
  if (!Number.isInteger(telemetryRows) || telemetryRows < 0 || telemetryRows > mostRows) {
    refuse(
      `a ${width}x${height} frame's telemetryRows must be a whole number from 0 to ${mostRows}, not ${telemetryRows}`,
    );
  }
  const isBytes = data instanceof Uint8Array || (data as unknown) instanceof Uint8ClampedArray;
  if (!isBytes || !holdsFrame(data.length, frame)) {
    const given = isBytes ? `has ${data.length}${adviseStride(frame, data.length)}` : "is no Uint8Array";
    const padding = frame.stride === undefined ? "" : ` with a stride of ${frame.stride}`;
    refuse(
      `a ${width}x${height} ${pixelFormat} frame${padding} needs ${inputBytes(frame)} bytes, but its data ${given}`,
    );
  }
}

/** Throws an `EmberlinkError` if the frame is declared as depth and cannot be. */
export function isDepth({ pixelFormat }: InputFrame, declared: unknown = false): boolean {
  if (typeof declared !== "boolean") refuse("a frame's depth must be true or false");
  if (declared && pixelFormat !== "gray16le")
    refuse(`depth must be gray16le, in millimetres, but this frame is ${pixelFormat}`);
  return declared;
}

function refuse(message: string, code: ErrorCode = "bad_input"): never {
  throw new EmberlinkError(code, message);
}

/** The last row may lack its padding, as in a view of part of a larger picture. */
function holdsFrame(bytes: number, shape: InputShape): boolean {
  const last = planesOf(shape).at(-1)!;
  return bytes === inputBytes(shape) || bytes === inputBytes(shape) - last.stride + last.rowBytes;
}

function adviseStride(shape: InputShape, bytes: number): string {
  // A frame's length grows in proportion to its stride, from any even one.
  const even = 2 * rowBytes(shape);
  const stride = Math.round((bytes * even) / inputBytes({ ...shape, stride: even }));
  const fits = stride > rowBytes(shape) && inputBytes({ ...shape, stride }) === bytes;
  return fits ? `; if its rows are padded, give a stride of ${stride}` : "";
}
