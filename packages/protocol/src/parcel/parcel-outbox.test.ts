import { expect, it } from "vitest";
import { Outgoing } from "../sender/outgoing.js";
import { readContent } from "../wire/contents.js";
import { readPacket } from "../wire/packet.js";
import { ParcelInbox } from "./parcel-inbox.js";
import { ParcelOutbox, RANK } from "./parcel-outbox.js";

function take(outbox, nowMs) {
  const outgoing = new Outgoing(1209, 0);
  outbox.fill(outgoing, true, 100, nowMs);
  const settle = (arrived) => outgoing.receipts.map((receipt) => receipt(arrived));
  return { pieces: readPacket(outgoing.packet.finish()), settle };
}

it("lets no parcel fall so far behind that it would be taken for a repeat", () => {
  const [outbox, inbox, serials] = [new ParcelOutbox(), new ParcelInbox(), []];
  const add = (serial) =>
    outbox.add({ content: { type: "message", serial, tag: "a", json: "1" }, rank: RANK.bulk, madeAtMs: 0 });
  const deliver = (nowMs) => {
    const { pieces, settle } = take(outbox, nowMs);
    for (const piece of pieces) serials.push(readContent(inbox.add(piece, nowMs)).serial);
    settle(true);
  };
  add(0);
  const lost = take(outbox, 0);
  for (let serial = 1; serial < 1100; serial++) {
    add(serial);
    deliver(0);
  }
  expect(serials).toHaveLength(1023);
  lost.settle(false);
  for (let i = 0; i < 5; i++) deliver(1);
  expect([new Set(serials).size, outbox.empty]).toEqual([1100, true]);
});

it("holds only so many unfinished parcels, and makes room once their senders have given them up", () => {
  const inbox = new ParcelInbox();
  const first = (number) => ({ number, budgetMs: 1000, parcelBytes: 262_400, offset: 0, bytes: new Uint8Array(9) });
  expect(Array.from({ length: 14 }, (_, number) => inbox.add(first(number), 0)).indexOf("full")).toBe(12);
  expect(inbox.add(first(12), 1001)).toBeUndefined();
});
