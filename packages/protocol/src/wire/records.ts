import { PROBE_FORMATS, type ProbeBodies } from "../probe/probe-records.js";
import { ALERT_FORMATS, type AlertBodies } from "./alert-records.js";
import { type ByteReader, ByteWriter, MalformedError, utf8 } from "./bytes.js";
import { COMMAND_FORMATS, type CommandBodies } from "./command-records.js";
import { INSTANCE_BYTES } from "./constants.js";
import { type Format, type Formats, readJson, readName, type Tagged } from "./format.js";
import { MAVLINK_FORMATS, type MavlinkBodies } from "./mavlink-records.js";
import { PARCEL_FORMATS, type ParcelBodies } from "./parcel-records.js";
import { CAMERA_STATES, type CameraState, STREAM_FORMATS, type StreamBodies } from "./stream-records.js";

export const CHALLENGE_BYTES = 8;
/** The unit of arrival times in a report. */
export const TICK_MS = 0.25;

/** Shares a byte with the camera's state, since a heartbeat goes twice a second. */
const LOW_BANDWIDTH_BIT = 0x80;

/** What only the robot can know of the link and its camera. */
export interface RobotState {
  readonly rung: number;
  readonly roundTripMs: number;
  readonly queueDelayMs: number;
  /** From 0 to 1. */
  readonly loss: number;
  /** Of the first stream. */
  readonly camera: CameraState;
  readonly lowBandwidth: boolean;
}

/** An alert or a telemetry sample. */
export interface Message {
  readonly number: number;
  readonly madeAt: number;
  readonly name: string;
  readonly json: string;
}

export interface Report {
  readonly sentAt: number;
  /** One more than the highest packet number received. */
  readonly end: number;
  /** For packets `end - 1` and down: the ticks from its arrival until `sentAt`, or `undefined` if it is missing. */
  readonly heldTicks: readonly (number | undefined)[];
}

/** Times are whole milliseconds on the writer's connection clock. */
interface Bodies extends AlertBodies, CommandBodies, MavlinkBodies, ParcelBodies, ProbeBodies, StreamBodies {
  hello: { readonly instance: Uint8Array; readonly name: string };
  clock: { readonly sentAt: number; readonly echo?: { readonly reportSentAt: number; readonly heldMs: number } };
  state: RobotState;
  alert: Message;
  sample: Message;
  /** A sample of a name whose gaps are filled in. */
  retained: Message;
  backfill: Message;
  report: Report;
  challenge: { readonly token: Uint8Array };
  response: { readonly token: Uint8Array };
}

export type PlainRecord = Tagged<Bodies>;

function messageFormat(code: number): Format<Message> {
  return {
    code,
    write: (body, writer) => writer.varint(body.number).signed(body.madeAt).name(body.name).finish(utf8(body.json)),
    read: (reader) => ({
      number: reader.varint(),
      madeAt: reader.signed(),
      name: readName(reader),
      json: readJson(reader),
    }),
  };
}

function tokenFormat(code: number): Format<{ readonly token: Uint8Array }> {
  return {
    code,
    write: (body, writer) => writer.finish(body.token),
    read: (reader) => ({ token: reader.bytes(CHALLENGE_BYTES) }),
  };
}

function readFlags(byte: number): Pick<RobotState, "camera" | "lowBandwidth"> {
  return { camera: CAMERA_STATES[byte & ~LOW_BANDWIDTH_BIT] ?? "stalled", lowBandwidth: byte >= LOW_BANDWIDTH_BIT };
}

const FORMATS: Formats<Bodies> = {
  hello: {
    code: 1,
    write: (body, writer) => writer.bytes(body.instance).name(body.name).finish(),
    read: (reader) => ({ instance: reader.bytes(INSTANCE_BYTES), name: readName(reader) }),
  },
  clock: {
    code: 2,
    write({ sentAt, echo }, writer) {
      writer.varint(sentAt);
      return (echo ? writer.varint(echo.heldMs + 1).signed(echo.reportSentAt - sentAt) : writer.varint(0)).finish();
    },
    read(reader) {
      const sentAt = reader.varint();
      const heldMs = reader.varint() - 1;
      return heldMs < 0 ? { sentAt } : { sentAt, echo: { reportSentAt: sentAt + reader.signed(), heldMs } };
    },
  },
  state: {
    code: 3,
    write: (body, writer) =>
      writer
        .varint(Math.round(body.rung * 10))
        .varint(Math.round(body.roundTripMs))
        .varint(Math.round(body.queueDelayMs))
        .u8(Math.round(body.loss * 200))
        .u8(CAMERA_STATES.indexOf(body.camera) | (body.lowBandwidth ? LOW_BANDWIDTH_BIT : 0))
        .finish(),
    read: (reader) => ({
      rung: reader.varint() / 10,
      roundTripMs: reader.varint(),
      queueDelayMs: reader.varint(),
      loss: Math.min(1, reader.u8() / 200),
      ...readFlags(reader.u8()),
    }),
  },
  alert: messageFormat(5),
  sample: messageFormat(6),
  retained: messageFormat(32),
  backfill: messageFormat(33),
  report: {
    code: 7,
    write(body, writer) {
      writer.varint(body.sentAt).varint(body.end).varint(body.heldTicks.length);
      let previous = 0;
      for (const held of body.heldTicks) {
        // Steps of zero and up move by one, which leaves zero to mean "missing".
        writer.signed(held === undefined ? 0 : held - previous + (held >= previous ? 1 : 0));
        previous = held ?? previous;
      }
      return writer.finish();
    },
    read(reader) {
      const sentAt = reader.varint();
      const end = reader.varint();
      const count = reader.varint();
      if (count > Math.min(end, reader.remaining)) throw new MalformedError("a report lists too many packets");
      let held = 0;
      const heldTicks = Array.from({ length: count }, () => {
        const step = reader.signed();
        if (step === 0) return undefined;
        held += step > 0 ? step - 1 : step;
        return held;
      });
      return { sentAt, end, heldTicks };
    },
  },
  challenge: tokenFormat(8),
  response: tokenFormat(9),
  ...ALERT_FORMATS,
  ...COMMAND_FORMATS,
  ...MAVLINK_FORMATS,
  ...PARCEL_FORMATS,
  ...PROBE_FORMATS,
  ...STREAM_FORMATS,
};

const TYPES = new Map(Object.entries(FORMATS).map(([type, { code }]) => [code, type as keyof Bodies]));

export interface EncodedRecord {
  readonly code: number;
  readonly body: Uint8Array;
}

export function writePlain<Type extends keyof Bodies>(record: { readonly type: Type } & Bodies[Type]): EncodedRecord {
  const format: Format<Bodies[Type]> = FORMATS[record.type];
  return { code: format.code, body: format.write(record, new ByteWriter()) };
}

/** Gives `undefined` for a type that this version does not know. */
export function readPlain(code: number, reader: ByteReader): PlainRecord | undefined {
  const type = TYPES.get(code);
  return type && ({ type, ...FORMATS[type].read(reader) } as PlainRecord);
}
