import { type MavFrame, readFrame } from "../mavlink/frame.js";
import { type ByteReader, MalformedError } from "./bytes.js";
import { type CommandBodies, verdictsFormat } from "./command-records.js";
import { type Formats, optional, readList, readOptional } from "./format.js";

/** How far a run's number may lead that of the first which has not arrived. */
export const RUN_WINDOW = 256;
/** The type and fields of `mavlink_up`, each at its longest. */
export const UP_HEAD_BYTES = 1 + 7 + 2 + 2 + 7;

/** Reliable frames that came one after another. */
export interface Run {
  readonly number: number;
  /** Over the first run that is not known to have arrived. */
  readonly lead: number;
  readonly frames: readonly MavFrame[];
}

export interface DatedFrame {
  readonly frame: MavFrame;
  readonly madeAt: number;
}

export interface MavlinkBodies {
  mavlink_up: { readonly run: Run | undefined; readonly state: readonly DatedFrame[] };
  mavlink_down: DatedFrame & {
    readonly number: number;
    readonly pictureAgeMaxMs: number | undefined;
    /** Whose picture that is. Empty for the first stream's. */
    readonly stream: string;
  };
  mavlink_verdicts: CommandBodies["verdicts"];
}

function takeFrame(reader: ByteReader): MavFrame {
  const frame = readFrame(reader.peek());
  if (!frame) throw new MalformedError("a MAVLink frame is not whole");
  reader.bytes(frame.bytes.length);
  return frame;
}

function readRun(reader: ByteReader): Run | undefined {
  const number = readOptional(reader);
  if (number === undefined) return undefined;
  const [lead, count] = [reader.varint(), reader.varint()];
  if (lead >= RUN_WINDOW || count > reader.remaining) throw new MalformedError("a run is out of bounds");
  return { number, lead, frames: Array.from({ length: count }, () => takeFrame(reader)) };
}

export const MAVLINK_FORMATS: Formats<MavlinkBodies> = {
  mavlink_up: {
    code: 11,
    write({ run, state }, writer) {
      writer.varint(optional(run?.number));
      if (run) writer.varint(run.lead).varint(run.frames.length);
      for (const { bytes } of run?.frames ?? []) writer.bytes(bytes);
      let previous = 0;
      for (const { frame, madeAt } of state) {
        writer.signed(madeAt - previous).bytes(frame.bytes);
        previous = madeAt;
      }
      return writer.finish();
    },
    read(reader) {
      let madeAt = 0;
      const readDated = (): DatedFrame => {
        madeAt += reader.signed();
        return { madeAt, frame: takeFrame(reader) };
      };
      return { run: readRun(reader), state: readList(reader, readDated) };
    },
  },
  mavlink_down: {
    code: 12,
    write: (body, writer) =>
      writer
        .varint(body.number)
        .signed(body.madeAt)
        .varint(optional(body.pictureAgeMaxMs))
        .name(body.stream)
        .finish(body.frame.bytes),
    read: (reader) => ({
      number: reader.varint(),
      madeAt: reader.signed(),
      pictureAgeMaxMs: readOptional(reader),
      stream: reader.text(reader.u8()),
      frame: takeFrame(reader),
    }),
  },
  mavlink_verdicts: verdictsFormat(13),
};
