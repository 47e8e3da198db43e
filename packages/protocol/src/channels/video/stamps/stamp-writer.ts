import type { OutgoingPacket } from "../../../path/outgoing-packet.js";
import type { AckHandler } from "../../../path/sent-packets.js";
import type { FrameHeader, StampRecord } from "./records.js";

/** Puts the headers of one stream's frames into the packets with their pixels. */
export class StampWriter {
  readonly #stream: number;
  /** The last frame id that was sent. The serial rises with each change. */
  #id: { readonly serial: number; readonly frameId: string; arrived: boolean } | undefined;
  /** The frame that is being sent. `packets` counts from its start, or from the last loss of its stamp. */
  #frame: { readonly header: FrameHeader; packets: number; idSent: boolean; arrived: boolean } | undefined;

  constructor(stream: number) {
    this.#stream = stream;
  }

  /** Call when the operator may have forgotten all that it was sent. */
  restart(): void {
    this.#frame = undefined;
    if (this.#id) this.#id = { ...this.#id, arrived: false };
  }

  /**
   * Adds the frame id, once for each frame until it has arrived. Call it first, with an empty packet. Each frame must
   * have a `header` object of its own.
   */
  addFrameId(packet: OutgoingPacket<StampRecord>, header: FrameHeader): void {
    if (this.#frame?.header !== header) this.#frame = { header, packets: 0, idSent: false, arrived: false };
    const [frame, { frameId }] = [this.#frame, header];
    if (frameId === undefined) return;
    if (this.#id?.frameId !== frameId) this.#id = { serial: (this.#id?.serial ?? 0) + 1, frameId, arrived: false };
    const id = this.#id;
    if (id.arrived || frame.idSent) return;
    frame.idSent = packet.add({ type: "frame_id", stream: this.#stream, serial: id.serial, frameId }, (arrived) => {
      if (arrived) id.arrived = true;
      else frame.idSent = false;
    });
  }

  /**
   * Adds the stamp to a frame's 1st, 2nd, 4th, 8th... packet until a copy has arrived, so that it is seldom lost and
   * costs a large frame little. Call it after `addFrameId`, for a packet in which pixels will follow.
   */
  addStamp(packet: OutgoingPacket<StampRecord>, whenDecoded: (handler: AckHandler) => AckHandler): void {
    const frame = this.#frame!;
    frame.packets += 1;
    if (frame.arrived || (frame.packets & (frame.packets - 1)) !== 0) return;
    const { stamp, frameId } = frame.header;
    packet.add(
      { type: "stamp", serial: frameId === undefined ? 0 : this.#id!.serial, stamp },
      whenDecoded((decoded) => {
        if (decoded) frame.arrived = true;
        else frame.packets = 0;
      }),
    );
  }
}
