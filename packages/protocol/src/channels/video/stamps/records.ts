import { malformed } from "../../../wire/bytes.js";
import * as field from "../../../wire/fields.js";
import { type Format, format, type RecordOf } from "../../../wire/format.js";

/** A time on the clock of the robot's program, as in a ROS header. Emberlink carries it and never interprets it. */
export interface Stamp {
  readonly sec: number;
  readonly nanosec: number;
}

/** What the robot's program says of a frame, to be handed out with its picture. */
export interface FrameHeader {
  readonly stamp?: Stamp | undefined;
  /** The name of the camera's coordinate frame. */
  readonly frameId?: string | undefined;
}

/** A `frame_id` record of this size still fits the smallest datagram. */
export const MAX_FRAME_ID_BYTES = 255;
export const MAX_STAMP_SEC = 2 ** 40;
export const MAX_NANOSEC = 999_999_999;
/** The most that a `stamp` record takes, with its type and length. */
export const STAMP_RECORD_BYTES = 17;

/** It describes the frame of the pixels in its packet. A `serial` of 0 means that the frame has no frame id. */
const STAMP: Format<{ readonly serial: number; readonly stamp: Stamp | undefined }> = {
  code: 48,
  traffic: "picture",
  write({ serial, stamp }, writer) {
    writer.varint(serial);
    if (stamp) writer.signed(stamp.sec).u32(stamp.nanosec);
    return writer.finish();
  },
  read(reader) {
    const serial = reader.varint();
    const stamp = reader.remaining > 0 ? { sec: reader.signed(), nanosec: reader.u32() } : undefined;
    return stamp && stamp.nanosec > MAX_NANOSEC ? malformed("a stamp has too many nanoseconds") : { serial, stamp };
  },
};

export const STAMP_FORMATS = {
  stamp: STAMP,
  frame_id: format(49, "picture", { stream: field.u8, serial: field.varint, frameId: field.nameOrEmpty }),
};

export type StampBodies = field.Values<typeof STAMP_FORMATS>;
export type StampRecord<Type extends keyof StampBodies = keyof StampBodies> = RecordOf<StampBodies, Type>;
