import { EmberlinkError } from "@emberlink/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { frameMessage, MessageReader } from "./framing.js";
import { type Message, parseMessage } from "./messages.js";

function readAll(bytes: Uint8Array, step: number): Message[] {
  let at = 0;
  const reader = new MessageReader(() => {
    at += step;
    return at - step < bytes.length ? bytes.subarray(at - step, at) : undefined;
  });
  const messages: Message[] = [];
  for (let message = reader.next(); message; message = reader.next()) messages.push(message);
  return messages;
}

function takesOrRefuses(read: () => unknown): void {
  try {
    read();
  } catch (error) {
    expect(error).toBeInstanceOf(EmberlinkError);
  }
}

const messages = fc.array(
  fc.oneof(
    fc.uint8Array({ minLength: 1 }).map((data): Message => ({ type: "chunk", data: Buffer.from(data) })),
    fc.string({ unit: "binary" }).map((name): Message => ({ type: "get", name, offset: 2 ** 32 })),
  ),
);

test("messages are read back, however the stream is split", () => {
  fc.assert(
    fc.property(messages, fc.integer({ min: 1, max: 50 }), (sent, step) => {
      expect(readAll(Buffer.concat(sent.map(frameMessage)), step)).toEqual(sent);
    }),
    { seed: 1 },
  );
});

test("a damaged stream is read or refused, and never crashes the reader", () => {
  fc.assert(
    fc.property(messages, fc.nat(), fc.nat(255), (sent, at, byte) => {
      const bytes = Buffer.concat(sent.map(frameMessage));
      bytes[at % bytes.length] = byte;
      takesOrRefuses(() => readAll(bytes, 7));
    }),
    { seed: 1, numRuns: 1000 },
  );
  expect(() => readAll(Uint8Array.of(1, 255, 255, 255), 4)).toThrow(/past the limit/);
});

test("any JSON is taken or refused, and a refusal names the field", () => {
  const type = fc.constantFrom("list", "get", "put", "entries", "file", "frame", "end", "error", "chunk");
  const key = fc.constantFrom("name", "size", "offset", "version", "entries", "width", "code", "message", "sha256");
  fc.assert(
    fc.property(type, fc.dictionary(key, fc.jsonValue()), (type, fields) =>
      takesOrRefuses(() => parseMessage({ type, ...fields })),
    ),
    { seed: 1, numRuns: 500 },
  );
  expect(() => parseMessage({ type: "get", name: 7 })).toThrow(`"name" must be of the type string`);
  expect(() => parseMessage({ type: "get", name: "a", offset: -1 })).toThrow(`"offset" is out of bounds`);
});
