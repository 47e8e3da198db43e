import { deflateRawSync, inflateRawSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ChannelSet } from "../../connection/channel-set.js";
import { orUndefined } from "../../or-undefined.js";
import { concat, utf8 } from "../../wire/bytes.js";
import { encode } from "../../wire/fields.js";
import { describeTopic, readDescription, writeDescription } from "./description.js";
import { NO_LIMITS } from "./limits.js";
import { SUBSCRIPTIONS } from "./records.js";
import { TopicsChannel } from "./topics-channel.js";
import { ValueReceiver } from "./value-receiver.js";

const MADE = { atMs: 0, earliestMs: 0 };
const compression = {
  deflate: (data, done) => done(deflateRawSync(data)),
  inflate: (bytes, maxOutputLength, done) => done(orUndefined(() => inflateRawSync(bytes, { maxOutputLength }))),
};
const whole = (number, bytes) => ({ number, madeAt: 0, payloadBytes: bytes.length, offset: 0, bytes });
const deflated = (data) => concat(Uint8Array.of(1), deflateRawSync(data));

const description = fc.record(
  {
    topic: fc.oneof(fc.constantFrom("scan", "map", "__proto__"), fc.jsonValue()),
    encoding: fc.oneof(fc.constant("cdr"), fc.jsonValue()),
    schema: fc.oneof(fc.string(), fc.jsonValue()),
    metadata: fc.oneof(fc.dictionary(fc.string(), fc.string()), fc.jsonValue()),
    type: fc.constant("stop"),
  },
  { requiredKeys: ["topic", "encoding"] },
);

test("whatever the other end sends, only well-formed topics come out, and nothing throws", () => {
  const subscription = fc.record({ id: fc.nat(3), description: fc.nat(2), minIntervalMs: fc.nat(), weight: fc.nat() });
  const content = fc.oneof(
    fc.uint8Array(),
    fc.oneof(description, fc.jsonValue()).map((value) => utf8(JSON.stringify(value))),
    fc.array(subscription).map((list) => encode(SUBSCRIPTIONS, list)),
  );
  const payload = fc.oneof(
    content.map(deflated),
    fc.tuple(fc.nat(2), content).map(([coding, bytes]) => concat(Uint8Array.of(coding), bytes)),
  );
  const type = fc.constantFrom("topic_value", "topic_description", "topic_subscriptions");
  const types = new Set();
  fc.assert(
    fc.property(fc.array(fc.tuple(type, fc.nat(2), payload), { minLength: 40 }), (records) => {
      const emit = (event) => {
        const { topic, encoding, schema = "", metadata = {}, ...rest } = event.info ?? event.value.info;
        expect(
          [topic, encoding, schema, ...Object.values(metadata)].filter((each) => typeof each !== "string"),
        ).toEqual([]);
        expect(rest).toEqual({});
        types.add(event.type);
      };
      const setup = { limitsOf: () => NO_LIMITS, usesSpare: () => false, emit };
      const channel = new TopicsChannel(setup, { compression, demandFor: () => NO_LIMITS });
      const set = new ChannelSet([channel]);
      channel.outbox.publish("map", { data: new Uint8Array(9), madeAtMs: 0 }, { encoding: "cdr" }, 0);
      set.handleConnect({ instance: "a", isNewRun: true, features: 0 }, 0);
      for (const [number, [type, series, bytes]] of records.entries())
        set.handlePacket({ number, records: [{ type, series, ...whole(number, bytes) }] }, { toMoment: () => MADE }, 0);
    }),
    { seed: 1, numRuns: 100 },
  );
  expect([...types].sort()).toEqual(["advertised", "topic"]);
});

test("a description keeps what is left out, unless the type changes", () => {
  const known = describeTopic("scan", { encoding: "cdr", schemaName: "Scan", schema: "float32[] ranges" });
  expect(describeTopic("scan", { encoding: "cdr", schema: undefined }, known)).toBe(known);
  expect(describeTopic("scan", { metadata: { qos: "1" } }, known)).toEqual({ ...known, metadata: { qos: "1" } });
  expect(describeTopic("scan", { schemaName: "Cloud" }, known)).toEqual({
    topic: "scan",
    encoding: "cdr",
    schemaName: "Cloud",
  });
  expect(readDescription(writeDescription(known))).toEqual(known);
});

test("a value that inflates past the limit is dropped", () => {
  const lengths = [];
  const receiver = new ValueReceiver(1000, compression, ({ data }) => lengths.push(data.length));
  for (const length of [1000, 1001]) receiver.add(whole(length, deflated(new Uint8Array(length))), MADE);
  expect(lengths).toEqual([1000]);
});

test("while one value is being inflated, only the newest waits, and none overtakes it", () => {
  const [jobs, values] = [[], []];
  const slow = { inflate: (...job) => jobs.push(job) };
  const receiver = new ValueReceiver(1000, slow, ({ data }) => values.push(data[0]));
  for (const number of [1, 2, 3]) receiver.add(whole(number, deflated(Uint8Array.of(number))), MADE);
  receiver.add(whole(4, Uint8Array.of(0, 4)), MADE);
  for (const job of jobs) compression.inflate(...job);
  expect(values).toEqual([1, 4]);
});

test("the newest values of all topics have a limit, which a replaced value does not count against", () => {
  const { outbox } = new TopicsChannel({ limitsOf: () => NO_LIMITS, usesSpare: () => false, emit() {} });
  const publish = (topic, bytes) =>
    outbox.publish(topic, { data: new Uint8Array(bytes), madeAtMs: 0 }, { encoding: "cdr" }, 0);
  for (let i = 0; i <= 16; i++) publish(`t${i % 16}`, 8 << 20);
  expect(() => publish("more", 1)).toThrow(/128 MiB/);
  expect(() => publish("t0", 1 + (8 << 20))).toThrow(/8 MiB/);
  for (let i = 16; i < 256; i++) publish(`t${i}`, 0);
  expect(() => publish("more", 0)).toThrow(/256 topics/);
});
