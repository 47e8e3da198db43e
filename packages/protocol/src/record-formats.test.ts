import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readFrame } from "./channels/mavlink/framing/frame.js";
import { RECORDS } from "./record-formats.js";
import { concat, expand16, hex } from "./wire/bytes.js";
import { HEADER_BYTES, MAX_DATAGRAM_BYTES, TAG_BYTES } from "./wire/constants.js";
import { readEnvelope } from "./wire/datagram.js";
import { PacketWriter, readPacket } from "./wire/packet.js";

const ROOM = MAX_DATAGRAM_BYTES - HEADER_BYTES - TAG_BYTES;
const ID = "0102030405060708";

const frame = readFrame(Uint8Array.of(0xfe, 1, 2, 3, 4, 5, 6, 7, 8));

function pack(...records) {
  const packet = new PacketWriter(RECORDS, ROOM);
  return { added: records.filter((record) => packet.add(record)), bytes: packet.finish(), counted: packet.bytes };
}

const count = fc.integer({ min: 0, max: 2 ** 40 });
const time = fc.integer({ min: -(2 ** 40), max: 2 ** 40 });
const name = fc.string({ unit: "binary", minLength: 1, maxLength: 16 });
const bytes = (min, max = min) => fc.uint8Array({ minLength: min, maxLength: max, size: "max" });
const typed = (type, fields) => fc.record({ type: fc.constant(type), ...fields }, { noNullPrototype: true });
const optional = fc.option(count, { nil: undefined });
const slot = fc.nat(15);
const perPath = (fields) => fc.array(fc.record(fields), { minLength: 1, maxLength: 8 });
const message = { number: count, madeAt: time, name, json: fc.string({ unit: "binary", maxLength: 200 }) };
const record = fc.oneof(
  typed("hello", {
    instance: bytes(8),
    name,
    maxDatagramBytes: count,
    paths: perPath({ name, backup: fc.boolean(), maxKbps: optional }),
  }),
  typed("state", {
    lowBandwidth: fc.boolean(),
    paths: perPath({
      state: fc.constantFrom("down", "idle", "active"),
      rung: fc.constantFrom(1, 1.5, 36, 2304),
      roundTripMs: count,
      queueDelayMs: count,
      loss: fc.nat(200).map((steps) => steps / 200),
      maxDatagramBytes: count,
      sentBytes: count,
      receivedBytes: count,
    }),
  }),
  typed("first_bytes", { stream: count, madeAt: time, bytes: bytes(0, 200) }),
  typed("bytes", { stream: count, offset: count, bytes: bytes(0, 200) }),
  typed("credit", { stream: count, limit: count }),
  typed("reset", { stream: count }),
  typed("layout", { slot, stream: fc.nat(7), name: fc.constantFrom("camera", "rear"), description: bytes(0, 20) }),
  typed("stream", {
    stream: fc.nat(7),
    name: fc.constantFrom("camera", "rear"),
    weight: fc.constantFrom(0.01, 1, 2.5, 100),
    paused: fc.boolean(),
    camera: fc.constantFrom("none", "live", "stalled"),
    limit: fc.constantFrom(null, "link", "cpu", "camera"),
    delivery: fc.constantFrom(null, "all", "keyframes", "fallback"),
  }),
  typed("shard", {
    slot,
    capturedAt: time,
    number: count,
    distance: count,
    count,
    index: count,
    payload: bytes(0, 200),
  }),
  typed("keyframe_request", { slot, after: count }),
  typed("stamp", {
    serial: count,
    stamp: fc.option(fc.record({ sec: time, nanosec: fc.nat(999_999_999) }), { nil: undefined }),
  }),
  typed("frame_id", { stream: fc.nat(7), serial: count, frameId: name }),
  typed("close", { reason: fc.constantFrom("shutdown", "key_revoked", "key_changed") }),
  typed("decoded", { start: fc.nat(99), end: fc.integer({ min: 200, max: 2 ** 40 }), rejected: fc.array(fc.nat(199)) }),
  typed("alert", message),
  typed("sample", message),
  typed("retained", message),
  typed("backfill", message),
  typed("report", {
    sentAt: count,
    arrivals: fc
      .array(fc.record({ number: fc.oneof(count, fc.nat(3)), heldTicks: fc.nat(40_000) }), { maxLength: 120 })
      .map((arrivals) => arrivals.toSorted((a, b) => a.heldTicks - b.heldTicks)),
  }),
  typed("challenge", { token: bytes(8) }),
  typed("response", { token: bytes(8) }),
  typed("command", { ...message, budgetMs: optional, pictureAgeMaxMs: optional, heldMs: optional, stream: name }),
  typed("restored_alert", { ...message, instance: bytes(8).map(hex), wallMs: optional }),
  typed("alerts_stored", { instance: bytes(8).map(hex), numbers: fc.array(count) }),
  typed("withdrawal", { number: count, name }),
  typed("failsafe", { serial: count, name, reason: fc.constantFrom("startup", "link_lost"), active: fc.boolean() }),
  typed("inquiry", { numbers: fc.array(count) }),
  typed("verdicts", { verdicts: fc.array(fc.tuple(count, fc.constantFrom("delivered", "late", "wrong_stop"))) }),
  typed("fragment", {
    number: count,
    madeAt: time,
    budgetMs: optional,
    messageBytes: fc.constant(262_400),
    offset: fc.nat(260_000),
    bytes: bytes(0, 1184),
  }),
  ...["topic_value", "topic_description", "topic_subscriptions"].map((type) =>
    typed(type, {
      series: count,
      number: count,
      madeAt: time,
      payloadBytes: fc.constant(8000),
      offset: fc.nat(6000),
      bytes: bytes(128, 1170),
    }),
  ),
  typed("slice", { form: fc.constant("short"), slot, capturedAt: fc.nat(0xffff), payload: bytes(0, 300) }),
  typed("strip", {
    form: fc.constant("short"),
    slot,
    capturedAt: fc.nat(0xffff),
    firstCell: fc.nat(255),
    cellCount: fc.integer({ min: 1, max: 256 }),
    payload: bytes(0, 1204),
  }),
  typed("strip", {
    form: fc.constant("long"),
    slot,
    capturedAt: time,
    firstCell: fc.nat(65_535),
    cellCount: fc.integer({ min: 1, max: 9999 }),
    payload: bytes(0, 1190),
  }),
);

describe("packets", () => {
  it("give back the records that fitted, and never outgrow their room", () => {
    fc.assert(
      fc.property(fc.array(record), (records) => {
        const { added, bytes, counted } = pack(...records);
        expect(bytes.length).toBe(counted);
        expect(bytes.length).toBeLessThanOrEqual(ROOM);
        expect(readPacket(RECORDS, bytes)).toEqual(added);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it("are read or refused, and never throw, however they are damaged", () => {
    fc.assert(
      fc.property(fc.array(record, { minLength: 1 }), fc.nat(), fc.nat(255), fc.nat(), (records, at, value, cut) => {
        const { bytes } = pack(...records);
        bytes[at % Math.min(bytes.length, 24)] = value;
        const read = readPacket(RECORDS, bytes.subarray(0, 1 + (cut % bytes.length)));
        expect(read === undefined || read.every((each) => typeof each.type === "string")).toBe(true);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it("hold a 1,200-byte strip and its value window with not a byte to spare", () => {
    const strip = (length) => ({
      type: "strip",
      form: "short",
      slot: 0,
      capturedAt: 0,
      firstCell: 0,
      cellCount: 15,
      payload: new Uint8Array(length),
    });
    expect(pack(strip(1204)).bytes.length).toBe(ROOM);
    expect(pack(strip(1205)).added).toEqual([]);
  });

  it("pass over a later version's records, and fields that it has appended", () => {
    const unknown = Uint8Array.of(0x80 | 0x37, 2, 1, 2);
    const report = { type: "report", sentAt: 5, arrivals: [] };
    expect(readPacket(RECORDS, concat(unknown, pack(report).bytes, Uint8Array.of(9, 9)))).toEqual([report]);
  });

  // A change to these bytes needs a new version of the wire.
  it.each([
    [
      {
        type: "hello",
        instance: Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8),
        name: "é",
        maxDatagramBytes: 352,
        paths: [{ name: "a" }, { name: "b", backup: true, maxKbps: 99 }],
      },
      `01${ID}02c3a9e0020161000001620164`,
    ],
    [
      {
        type: "state",
        lowBandwidth: true,
        paths: [
          {
            state: "active",
            rung: 8,
            roundTripMs: 200,
            queueDelayMs: 3,
            loss: 0.1,
            maxDatagramBytes: 352,
            sentBytes: 1,
            receivedBytes: 2,
          },
        ],
      },
      "03010250c8010314e0020102",
    ],
    [{ type: "padding", bytes: new Uint8Array(2) }, "020000"],
    [{ type: "decoded", start: 2, end: 300, rejected: [298] }, "1e02aa0202"],
    [{ type: "standby" }, "1c"],
    [{ type: "close", reason: "key_revoked" }, "1d01"],
    [{ type: "layout", slot: 2, stream: 1, name: "a", description: Uint8Array.of(7) }, "040201016107"],
    [
      {
        type: "stream",
        stream: 1,
        name: "a",
        weight: 1,
        paused: true,
        camera: "live",
        limit: "cpu",
        delivery: "keyframes",
      },
      "0a01016164a9",
    ],
    [
      { type: "shard", slot: 2, capturedAt: 3, number: 9, distance: 1, count: 4, index: 5, payload: Uint8Array.of(7) },
      "3202060901040507",
    ],
    [{ type: "keyframe_request", slot: 2, after: 9 }, "330209"],
    [{ type: "alert", number: 1, madeAt: -2, name: "a", json: "1" }, "050103016131"],
    [{ type: "sample", number: 1, madeAt: 2, name: "a", json: "1" }, "060104016131"],
    [{ type: "retained", number: 1, madeAt: 2, name: "a", json: "1" }, "200104016131"],
    [{ type: "backfill", number: 1, madeAt: 2, name: "a", json: "1" }, "210104016131"],
    [
      { type: "report", sentAt: 75, arrivals: [8, 6, 5, 7].map((number, i) => ({ number, heldTicks: 2 * i })) },
      "074b0401110502040505",
    ],
    [{ type: "challenge", token: new Uint8Array(8) }, "080000000000000000"],
    [{ type: "response", token: new Uint8Array(8) }, "090000000000000000"],
    [
      { type: "command", number: 1, madeAt: 2, budgetMs: 3, pictureAgeMaxMs: 0, stream: "", name: "a", json: "1" },
      "10010404010000016131",
    ],
    [{ type: "release", number: 1, madeAt: 2, stop: "0102030405060708" }, "110104000102030405060708"],
    [
      {
        type: "mavlink_up",
        batch: { number: 1, lead: 1, madeAt: 2, frames: [frame] },
        backlogEnd: 3,
        responses: { number: 5, frames: [{ frame, madeAt: 1 }] },
        state: [
          { frame, madeAt: 3 },
          { frame, madeAt: 2 },
        ],
      },
      "0b02010401fe010203040506070803010502fe010203040506070806fe010203040506070801fe0102030405060708",
    ],
    [
      { type: "mavlink_down", number: 1, madeAt: 2, pictureAgeMaxMs: 0, stream: "", clash: true, frame },
      "0c0104010001fe0102030405060708",
    ],
    [{ type: "mavlink_verdicts", verdicts: [[1, "stopped"]] }, "0d0104"],
    [{ type: "inquiry", numbers: [1, 300] }, "1201ac02"],
    [
      {
        type: "verdicts",
        verdicts: [
          [1, "delivered"],
          [2, "wrong_stop"],
        ],
      },
      "1301000207",
    ],
    [{ type: "stop", id: "0102030405060708" }, "140102030405060708"],
    [{ type: "latch", version: 2, holding: true, id: "0102030405060708" }, "150201010203040506070800"],
    [{ type: "latch", version: 2, holding: true, id: ID, vehicle: "obeyed" }, `150201${ID}02`],
    [{ type: "latch", version: 2, holding: true, id: ID, released: "11".repeat(8) }, `150201${ID}00${"11".repeat(8)}`],
    [{ type: "withdrawal", number: 1, name: "a" }, "19010161"],
    [{ type: "clash" }, "1a"],
    [{ type: "failsafe", serial: 1, name: "a", reason: "link_lost", active: true }, "1b01016185"],
    [
      { type: "restored_alert", instance: ID, number: 1, madeAt: -1, wallMs: 4, name: "a", json: "1" },
      `0e${ID}010105016131`,
    ],
    [{ type: "alerts_stored", instance: ID, numbers: [1, 300] }, `0f${ID}01ac02`],
    [
      { type: "fragment", number: 1, madeAt: -1, messageBytes: 9, offset: 8, bytes: Uint8Array.of(7) },
      "16010100090807",
    ],
    [{ type: "ping" }, "17"],
    [{ type: "first_bytes", stream: 1, madeAt: -1, bytes: Uint8Array.of(7) }, "28010107"],
    [{ type: "bytes", stream: 1, offset: 2 ** 32, bytes: Uint8Array.of(7) }, "2901808080801007"],
    [{ type: "credit", stream: 1, limit: 300 }, "2a01ac02"],
    [{ type: "reset", stream: 1 }, "2b01"],
    [
      {
        type: "strip",
        form: "short",
        slot: 1,
        capturedAt: 258,
        firstCell: 15,
        cellCount: 15,
        payload: Uint8Array.of(7),
      },
      "4101020f0e07",
    ],
    [
      { type: "strip", form: "long", slot: 1, capturedAt: -1, firstCell: 300, cellCount: 1, payload: Uint8Array.of(7) },
      "5101ac020007",
    ],
    [{ type: "slice", form: "short", slot: 2, capturedAt: 0x1234, payload: Uint8Array.of(7) }, "62123407"],
    [{ type: "slice", form: "long", slot: 2, capturedAt: -1, payload: Uint8Array.of(7) }, "720107"],
  ])("keep the bytes of $type", (example, expected) => {
    expect(hex(pack(example).bytes)).toBe(expected);
  });
});

it("splits any datagram into header and body, or refuses it", () => {
  fc.assert(
    fc.property(fc.nat(4), bytes(0, 1300), (kind, rest) => {
      const datagram = concat(Uint8Array.of(kind), rest);
      const envelope = readEnvelope(datagram);
      const shortest = [Infinity, 57, 53, 23, Infinity][kind];
      expect(envelope !== undefined).toBe(datagram.length >= shortest && datagram.length <= MAX_DATAGRAM_BYTES);
      if (envelope) expect(concat(envelope.header, envelope.body)).toEqual(datagram);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

it("expands 16 bits to any number within half their range, also past 32 bits and below zero", () => {
  fc.assert(
    fc.property(time, fc.integer({ min: -32_768, max: 32_767 }), (near, offset) => {
      expect(expand16((near + offset) & 0xffff, near)).toBe(near + offset);
    }),
    { seed: 1 },
  );
});
