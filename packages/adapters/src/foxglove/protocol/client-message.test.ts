import fc from "fast-check";
import { expect, test } from "vitest";
import { parseClientMessage } from "./client-message.js";

const RUNS = { seed: 17, numRuns: 2000 };
const parse = (value) => parseClientMessage(Buffer.from(JSON.stringify(value)), false);

function expectSound(message) {
  if (message.op === "refused") return expect(message.reason).toMatch(/^[ -~]{1,120}$/);
  const ids = message.op === "subscribe" ? message.subscriptions.flatMap(Object.values) : message.subscriptionIds;
  for (const id of ids) expect(id >>> 0).toBe(id + 0);
}

test("a subscription is read, and fields from later versions are ignored", () => {
  expect(parse({ op: "subscribe", subscriptions: [{ id: 0, channelId: 2 ** 32 - 1, later: 1 }], later: 1 })).toEqual({
    op: "subscribe",
    subscriptions: [{ id: 0, channelId: 2 ** 32 - 1 }],
  });
});

test.each([
  [{ op: "advertise", channels: [] }, "only watches"],
  [{ op: "setParameters", parameters: [] }, "only watches"],
  [{ op: "subscribe", subscriptions: [{ id: 2 ** 32, channelId: 1 }] }, "32-bit"],
  [{ op: "unsubscribe" }, "subscriptionIds"],
  [null, "JSON object"],
])("%j is refused with its cause", (value, cause) => {
  expect(parse(value).reason).toContain(cause);
});

test("any bytes give a sound message or a plain refusal", () => {
  const sound = Buffer.from(JSON.stringify({ op: "subscribe", subscriptions: [{ id: 12, channelId: 345 }] }));
  const changed = fc
    .tuple(fc.nat(sound.length), fc.nat(3), fc.uint8Array({ maxLength: 3 }))
    .map(([at, cut, added]) => Buffer.concat([sound.subarray(0, at), added, sound.subarray(at + cut)]));
  const property = fc.property(fc.oneof(fc.uint8Array(), changed), fc.boolean(), (bytes, binary) => {
    expectSound(parseClientMessage(Buffer.from(bytes), binary));
  });
  fc.assert(property, RUNS);
  expectSound(parseClientMessage(Buffer.from("[".repeat(60_000)), false));
});

test("any JSON in a request's fields gives a sound message or a plain refusal", () => {
  const id = fc.oneof(fc.nat(), fc.integer(), fc.double(), fc.jsonValue({ maxDepth: 1 }));
  const request = fc.record({
    op: fc.oneof(fc.constantFrom("subscribe", "unsubscribe", "__proto__"), id),
    subscriptions: fc.oneof(fc.array(fc.record({ id, channelId: id }), { maxLength: 2 }), id),
    subscriptionIds: fc.oneof(fc.array(id, { maxLength: 2 }), id),
  });
  const property = fc.property(request, (value) => void expectSound(parse(value)));
  fc.assert(property, RUNS);
});
