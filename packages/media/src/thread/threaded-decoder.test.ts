import { expect, onTestFinished, test, vi } from "vitest";
import { createSyncEncoder, layoutFor } from "../codecs.js";
import { ember } from "../ember/codec.js";
import { landscape } from "../ember/testing/scenes.js";
import { ThreadedDecoder } from "./threaded-decoder.js";

const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 5 });
const link = { bytesPerMs: 100, latenessMs: 0, loss: 0 };
const offer = { wireBytes: 6000, maxPayloadBytes: 500, overheadBytes: 54, link, urgent: false, outcomes: [], epoch: 0 };

function start(pixelFormat = "yuv420p") {
  const layout = layoutFor({ width: 161, height: 121, pixelFormat }, "ember", "counts");
  const listener = { nowMs: 0, onPicture: vi.fn(), onUndecodable: vi.fn(), onFailure: vi.fn() };
  listener.now = () => listener.nowMs;
  const decoder = new ThreadedDecoder(layout, listener);
  onTestFinished(() => decoder.close());
  const encode = createSyncEncoder(layout);
  let order = 0;
  const slicesOf = (frame) =>
    encode(landscape(layout, frame), { slices: offer }).payloads.map((payload) => ({
      payload,
      order: order++,
      captured: { atMs: 100 * frame, earliestMs: 100 * frame },
      settle: vi.fn(),
      reportSoon: vi.fn(),
    }));
  const add = (slices) => slices.map((slice) => decoder.addSlice(slice) ?? slice);
  const shows = (frame) => eventually(() => expect(decoder.composite.ages.oldest()?.atMs).toBe(100 * frame));
  return { layout, listener, decoder, slicesOf, add, shows };
}

const outcomes = (slices) => [...new Set(slices.map(({ settle }) => settle.mock.calls.join()))];

test.each(["yuv420p", "rgb24", "gray", "gray16le"])(
  "shows the same %s pixels and ages as a plain decoder",
  async (format) => {
    const { layout, decoder, slicesOf, add, shows } = start(format);
    const plain = ember.createDecoder(layout);
    expect(decoder.composite.painted).toBe(false);
    const snapshots = [];
    for (const frame of [1, 2, 3]) {
      const slices = add(slicesOf(frame));
      for (const slice of slices) plain.decodeSlice(slice);
      await shows(frame);
      expect(outcomes(slices)).toEqual(["true"]);
      expect(slices.at(-1).reportSoon).toHaveBeenCalled();
      expect(decoder.composite.ages.bands()).toEqual(plain.composite.ages.bands());
      snapshots.push([decoder.composite.snapshot(), plain.composite.snapshot()]);
    }
    // They are compared only now, because a snapshot must not change when later pictures come.
    for (const [threaded, expected] of snapshots) expect(Buffer.compare(threaded.data, expected.data)).toBe(0);
  },
);

test("shows part of a frame whose end never comes, under its own age", async () => {
  const { decoder, slicesOf, add, shows } = start();
  add(slicesOf(1));
  await shows(1);
  const part = add(slicesOf(2).slice(0, -1));
  await eventually(() => expect(decoder.composite.ages.bands()[0].captured.atMs).toBe(200));
  await eventually(() => expect(outcomes(part)).toEqual(["true"]));
  expect(decoder.composite.ages.oldest().atMs).toBe(100);
});

test("leaves out whole frames while its thread is behind, takes one again later, and rejects what does not decode", async () => {
  const { listener, slicesOf, add, shows } = start();
  add(slicesOf(1));
  await shows(1);
  const [head, ...rest] = slicesOf(2);
  add([head]);
  listener.nowMs += 200;
  add(rest);
  const late = add(slicesOf(3));
  await shows(2);
  expect([outcomes([head, ...rest]), outcomes(late)]).toEqual([["true"], ["false"]]);

  add(late);
  await shows(3);
  listener.onUndecodable.mockClear();
  const [broken] = add([{ ...slicesOf(4)[0], payload: Uint8Array.of(0) }]);
  await eventually(() => expect(broken.settle.mock.calls).toEqual([[false]]));
  expect(listener.onUndecodable).toHaveBeenCalledOnce();
});

test("settles what waits when it is closed, and keeps its last picture", async () => {
  const { listener, decoder, slicesOf, add, shows } = start();
  add(slicesOf(1));
  await shows(1);
  const waiting = add(slicesOf(2));
  await decoder.close();
  expect(outcomes(waiting)).toEqual(["false"]);
  expect(decoder.composite.ages.oldest().atMs).toBe(100);
  expect(listener.onFailure).not.toHaveBeenCalled();
});
