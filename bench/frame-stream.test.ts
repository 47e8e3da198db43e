import { PassThrough } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { onEachFrame } from "./frame-stream.js";

test("gives every whole frame, however the bytes are split", () => {
  const property = fc.property(fc.array(fc.uint8Array()), fc.integer({ min: 1, max: 20 }), (chunks, frameBytes) => {
    const stream = new PassThrough();
    const frames: Buffer[] = [];
    onEachFrame(stream, frameBytes, (frame) => frames.push(Buffer.from(frame)));
    for (const chunk of chunks) stream.emit("data", Buffer.from(chunk));
    const all = Buffer.concat(chunks);
    expect(Buffer.concat(frames)).toEqual(all.subarray(0, all.length - (all.length % frameBytes)));
  });
  fc.assert(property, { seed: 1 });
});
