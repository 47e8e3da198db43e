import { EmberlinkError, type FrameHeader, MAX_FRAME_ID_BYTES, MAX_NANOSEC, MAX_STAMP_SEC } from "@emberlink/protocol";

/** Returns a copy of the header, or `undefined` if it is empty. Throws an `EmberlinkError` if it is invalid. */
export function checkHeader(given: FrameHeader): FrameHeader | undefined {
  // A picture has `null` for these, and a program may pass that on.
  const [stamp, frameId] = [given.stamp ?? undefined, given.frameId ?? undefined];
  const within = (value: number, min: number, max: number): boolean =>
    Number.isInteger(value) && value >= min && value <= max;
  if (
    stamp !== undefined &&
    !(within(stamp.sec, -MAX_STAMP_SEC, MAX_STAMP_SEC) && within(stamp.nanosec, 0, MAX_NANOSEC))
  ) {
    throw new EmberlinkError(
      "bad_input",
      `a frame's stamp must have "sec", a whole number of seconds, and "nanosec", a whole number from 0 to ${MAX_NANOSEC}`,
    );
  }
  const isText = typeof frameId === "string" && !/\p{Surrogate}/u.test(frameId);
  if (frameId !== undefined && !(isText && Buffer.byteLength(frameId) <= MAX_FRAME_ID_BYTES))
    throw new EmberlinkError("bad_input", `a frame's frameId must be text of at most ${MAX_FRAME_ID_BYTES} bytes`);
  if (stamp === undefined && frameId === undefined) return undefined;
  return { stamp: stamp && { sec: stamp.sec, nanosec: stamp.nanosec }, frameId };
}
