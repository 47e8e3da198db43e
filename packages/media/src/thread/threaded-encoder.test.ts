import { expect, onTestFinished, test } from "vitest";
import { noiseFrame } from "../../../link/src/testing/frames.js";
import { layoutFor } from "../codecs.js";
import { InlineBands } from "../ember/encoder/bands.js";
import { EpochEncoder } from "../ember/encoder/epoch-encoder.js";
import { landscape } from "../ember/testing/scenes.js";
import { threadedEmber } from "./ember-codec.js";
import { POOL_SIZE } from "./pool.js";

const link = { bytesPerMs: 100, latenessMs: 0, loss: 0 };
const order = {
  wireBytes: 3000,
  maxPayloadBytes: 1206,
  overheadBytes: 54,
  link,
  urgent: false,
  outcomes: [],
  epoch: 0,
};

function jobOf(width, height, changes = {}) {
  const { data, ...shape } = noiseFrame({ width, height, pixelFormat: "gray" });
  return [{ layout: shape, data }, { slices: { ...order, ...changes } }];
}

function startEncoder() {
  const threaded = threadedEmber.createThreadedEncoder();
  onTestFinished(() => threaded.close());
  return threaded;
}

test("a small frame is coded at once, and a larger one on another thread, to the same bytes", async () => {
  const threaded = startEncoder();
  expect(threaded.encode(...jobOf(80, 60))).toEqual(new EpochEncoder().encode(...jobOf(80, 60)));
  const larger = jobOf(160, 120, { epoch: 1 });
  const pending = threaded.encode(...larger);
  expect(pending).toBeInstanceOf(Promise);
  expect((await pending).payloads).toEqual(new EpochEncoder().encode(...larger).payloads);
});

test("a failure on the thread fails its job and the next, and spares the pool's other encoders", async () => {
  const [threaded, ...others] = Array.from({ length: POOL_SIZE + 1 }, startEncoder);
  for (const encoder of [threaded, ...others]) encoder.prepare(jobOf(160, 120)[0].layout);
  await expect(threaded.encode(...jobOf(160, 120, { maxPayloadBytes: 2 }))).rejects.toThrow("holds no macroblock");
  await expect(threaded.encode(...jobOf(160, 120))).rejects.toThrow("holds no macroblock");
  for (const other of others) expect((await other.encode(...jobOf(160, 120))).payloads).not.toHaveLength(0);
});

test.each([0, 0.1])(
  "a predictable frame emits all but its last strip early, in order, at a loss of %d",
  async (loss) => {
    const job = jobOf(160, 120, { wireBytes: 9000, link: { ...link, loss } });
    const [threaded, plain] = [startEncoder(), new EpochEncoder()];
    const first = await threaded.encode(...job, () => expect.unreachable());
    expect(first.payloads).toEqual(plain.encode(...job).payloads);
    const early = [];
    const { payloads } = await threaded.encode(...job, (payload) => early.push(payload));
    expect(payloads.filter(([head]) => head < 0x80)).toHaveLength(1);
    expect(early.length).toBeGreaterThan(2);
    expect([...early, ...payloads]).toEqual(plain.encode(...job).payloads);
  },
);

test("bands on several threads give the same bytes as on one, also for two streams at once", async () => {
  const layout = layoutFor({ width: 1000, height: 620, pixelFormat: "yuv420p" }, "ember", "counts");
  const frames = [0, 3, 7, 12].map((shift) => ({ layout, data: landscape(layout, shift) }));
  const encodeAll = async (encoder) => {
    const all = [];
    let outcomes = [];
    for (const frame of frames) {
      const { payloads } = await encoder.encode(frame, { slices: { ...order, wireBytes: 20_000, outcomes } });
      outcomes = payloads.map((payload) => ({ number: all.push(Buffer.from(payload)) - 1, arrived: true }));
    }
    return all;
  };
  const expected = await encodeAll(new EpochEncoder(new InlineBands(undefined, POOL_SIZE)));
  expect(await Promise.all([encodeAll(startEncoder()), encodeAll(startEncoder())])).toEqual([expected, expected]);
});
