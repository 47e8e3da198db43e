import { MalformedError } from "./bytes.js";
import { MAX_PARCEL_BYTES } from "./constants.js";
import { type Formats, optional, readOptional } from "./format.js";

/** A piece's type and fields, each at its longest. */
export const PIECE_HEAD_BYTES = 1 + 7 + 7 + 4 + 3 + 3;

/** Each piece dates its parcel, since a parcel may outlive the connection whose clock dated the first. */
export interface Piece {
  readonly number: number;
  readonly madeAt: number;
  readonly budgetMs: number | undefined;
  readonly parcelBytes: number;
  readonly offset: number;
  readonly bytes: Uint8Array;
}

export interface ParcelBodies {
  piece: Piece;
  /** Asks the robot for a report, which it otherwise sends only for pieces. */
  ping: Record<never, never>;
  /** The path carries no more UDP payload than this. */
  mtu: { readonly maxDatagramBytes: number };
}

export const PARCEL_FORMATS: Formats<ParcelBodies> = {
  piece: {
    code: 22,
    write: (body, writer) =>
      writer
        .varint(body.number)
        .signed(body.madeAt)
        .varint(optional(body.budgetMs))
        .varint(body.parcelBytes)
        .varint(body.offset)
        .finish(body.bytes),
    read(reader) {
      const head = { number: reader.varint(), madeAt: reader.signed(), budgetMs: readOptional(reader) };
      const [parcelBytes, offset] = [reader.varint(), reader.varint()];
      if (parcelBytes > MAX_PARCEL_BYTES || offset + reader.remaining > parcelBytes)
        throw new MalformedError("a piece lies outside its parcel");
      return { parcelBytes, offset, bytes: reader.bytes(), ...head };
    },
  },
  ping: { code: 23, write: (_body, writer) => writer.finish(), read: () => ({}) },
  mtu: {
    code: 24,
    write: (body, writer) => writer.varint(body.maxDatagramBytes).finish(),
    read: (reader) => ({ maxDatagramBytes: reader.varint() }),
  },
};
