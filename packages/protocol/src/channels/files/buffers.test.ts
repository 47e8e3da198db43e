import fc from "fast-check";
import { expect, test } from "vitest";
import { concat } from "../../wire/bytes.js";
import { ReceiveBuffer } from "./receive-buffer.js";
import { WINDOW_BYTES } from "./records.js";
import { type Piece, SendBuffer } from "./send-buffer.js";

test("bytes come out as they went in, however their pieces are lost, repeated or reordered", () => {
  const step = fc.record({ maxBytes: fc.integer({ min: 1, max: 40 }), pick: fc.nat(), fate: fc.nat(3) });
  fc.assert(
    fc.property(fc.array(fc.uint8Array({ maxLength: 60 })), fc.array(step, { size: "large" }), (writes, steps) => {
      const [output, input, inFlight] = [new SendBuffer(), new ReceiveBuffer(), [] as Piece[]];
      const deliver = (piece: Piece): void => expect(input.add(piece.offset, piece.bytes)).toBe(true);
      for (const bytes of writes) output.write(bytes);
      for (const { maxBytes, pick, fate } of steps) {
        if (output.ready) inFlight.push(output.take(maxBytes));
        const [piece] = fate === 0 ? [] : inFlight.splice(pick % inFlight.length, 1);
        if (piece && fate !== 1) deliver(piece);
        if (piece) output.settle(piece, fate === 3);
      }
      while (output.ready) inFlight.push(output.take(30));
      inFlight.reverse().forEach(deliver);
      const read: Uint8Array[] = [];
      for (let bytes = input.read(); bytes; bytes = input.read()) read.push(bytes);
      expect(concat(...read)).toEqual(concat(...writes));
    }),
    { seed: 1 },
  );
});

test("an end that ignores its credit, or sends pieces that overlap or are tiny, cannot fill the memory", () => {
  expect(new ReceiveBuffer().add(WINDOW_BYTES, Uint8Array.of(1))).toBe(false);
  for (const bytes of [new Uint8Array(1000), new Uint8Array(1)]) {
    const input = new ReceiveBuffer();
    let count = 0;
    while (input.add(count + 1, bytes)) count++;
    expect(count).toBeLessThanOrEqual(Math.min(2 ** 15, WINDOW_BYTES / bytes.length));
  }
});
