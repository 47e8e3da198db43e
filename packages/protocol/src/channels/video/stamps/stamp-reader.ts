import type { Channel, RecordHandlers } from "../../../connection/channel.js";
import { RecentMap } from "../../../recent-map.js";
import { MAX_STREAMS } from "../../../wire/constants.js";
import type { FrameHeader, StampBodies, StampRecord } from "./records.js";

/** The packets of this many frames of a stream may arrive mixed up. */
const MAX_FRAMES = 8;

type NumberedStamp = StampRecord<"stamp"> & { readonly packetNumber: number };

/** Finds the header of the frame that each strip or slice of one connection belongs to. */
export class StampReader implements Channel {
  readonly handlers: RecordHandlers<StampBodies> = {
    frame_id: ({ stream, serial, frameId }) => this.#streams[stream]?.ids.set(serial, frameId),
    stamp: (record, { number }) => {
      this.#last = { ...record, packetNumber: number };
    },
  };
  /** The index is the stream's number. Ids are keyed by serial, and stamps by capture time. */
  readonly #streams = Array.from({ length: MAX_STREAMS }, () => ({
    ids: new RecentMap<number, string>(MAX_FRAMES),
    stamps: new RecentMap<number, NumberedStamp>(MAX_FRAMES),
  }));
  #last: NumberedStamp | undefined;

  /** Returns `undefined` if the frame has no header, or if that has not arrived. */
  headerOf(stream: number, capturedAt: number, packetNumber: number): FrameHeader | undefined {
    const { ids, stamps } = this.#streams[stream]!;
    if (this.#last?.packetNumber === packetNumber) stamps.set(capturedAt, this.#last);
    const known = stamps.get(capturedAt);
    // Two frames can be captured in one millisecond, so a stamp from a later packet may be that of a newer frame.
    if (!known || known.packetNumber > packetNumber) return undefined;
    return { stamp: known.stamp, frameId: ids.get(known.serial) };
  }
}
