import { frameBytes, withinFrameLimit } from "@emberlink/media";
import { EmberlinkError } from "@emberlink/protocol";
import { describeAge } from "../../events/describe.js";
import { receiveOneOf } from "../exchange/messages.js";
import type { StreamExchange } from "../exchange/stream-exchange.js";
import { unpackBlock } from "../snapshot/frame-packing.js";
import { ProgressMeter } from "./progress-meter.js";
import type { Snapshot, SnapshotOptions } from "./types.js";

/** Its progress counts the frame's own bytes, since the coded size is known only at the end. */
export async function receiveSnapshot(
  exchange: StreamExchange,
  now: () => number,
  onProgress: SnapshotOptions["onProgress"],
): Promise<Omit<Snapshot, "robot">> {
  const { type: _, ...description } = await receiveOneOf(exchange, "frame");
  if (!withinFrameLimit(description)) throw new EmberlinkError("too_large", "the robot's snapshot is past the limit");
  const frame = { ...description, data: new Uint8Array(frameBytes(description)) };
  const progress = new ProgressMeter(frame.data.length, onProgress);
  progress.note(0);
  for (let offset = 0; offset < frame.data.length; progress.note(offset))
    offset = await unpackBlock(frame, offset, (await receiveOneOf(exchange, "chunk")).data);
  return { ...frame, ...describeAge(exchange.stream.peerMade!, now()) };
}
