import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, it } from "vitest";
import { codecNamed, createSyncEncoder, describeLayout, layoutFor, readLayout } from "../codecs.js";
import { values16 } from "../frame/levels.js";
import { countFaults } from "./testing/faults.js";
import { corridor } from "./testing/scene.js";

const OVERHEAD_BYTES = 54;
const SIZE = { width: 160, height: 120 };
const frameOf = (size, valueAt) => {
  const mm = new Uint16Array(size.width * size.height).map((_, i) =>
    valueAt(i % size.width, Math.floor(i / size.width)),
  );
  return { ...size, pixelFormat: "gray16le", data: new Uint8Array(mm.buffer) };
};

/** An encoder and a decoder. The payloads between them arrive when and if a test says. */
function connect(size, maxPayloadBytes = 1206) {
  const layout = layoutFor({ ...size, pixelFormat: "gray16le" }, "depth", "counts");
  const [encode, decoder] = [createSyncEncoder(layout), codecNamed("depth").createDecoder(layout)];
  const [outcomes, truths] = [[], new Map()];
  const link = { bytesPerMs: 1e6, latenessMs: 0, loss: 0 };
  let number = 0;
  const send = (frame, wireBytes) => {
    const limits = { wireBytes, maxPayloadBytes, overheadBytes: OVERHEAD_BYTES };
    const encoded = encode(frame.data, {
      slices: { ...limits, epoch: 0, link, urgent: true, outcomes: outcomes.splice(0) },
    });
    const sizes = encoded.payloads.map(({ length }) => length);
    const sentBytes = sizes.reduce((sum, bytes) => sum + bytes + OVERHEAD_BYTES, 0);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(maxPayloadBytes);
    expect(sentBytes).toBeLessThanOrEqual(wireBytes);
    return { ...encoded, sentBytes, slices: encoded.payloads.map((payload) => ({ payload, order: number++, frame })) };
  };
  const settle = ({ payload, order, frame }, arrived = true) => {
    outcomes.push({ number: order, arrived });
    if (!arrived) return;
    const [{ cells }] = decoder.decodeSlice({ payload, order, captured: { atMs: order, earliestMs: order } });
    for (const cell of cells) truths.set(cell, values16(frame.data));
  };
  const show = (frame, wireBytes) => {
    const sent = send(frame, wireBytes);
    for (const slice of sent.slices) settle(slice);
    return sent;
  };
  const shown = () => values16(decoder.composite.snapshot().data);
  const side = layout.cellWidth;
  const truthAt = (x, y) => truths.get(Math.floor(y / side) * Math.ceil(size.width / side) + Math.floor(x / side));
  return { layout, decoder, send, settle, show, shown, faults: () => countFaults(size, side, shown(), truthAt) };
}

it("invents no reading and no surface, at any size and budget, through loss and reordering", () => {
  const side = fc.integer({ min: 1, max: 150 });
  const step = fc.record({
    moves: fc.boolean(),
    wireBytes: fc.oneof(fc.integer({ min: 300, max: 1500 }), fc.integer({ min: 300, max: 40_000 })),
    fates: fc.array(fc.constantFrom("arrives", "arrives", "lost", "waits"), { minLength: 1, maxLength: 5 }),
  });
  const scene = fc.record({ noiseMm: fc.constantFrom(0, 1, 8), dropouts: fc.constantFrom(0, 0, 0.002, 0.3) });
  const steps = fc.array(step, { minLength: 8, maxLength: 12 });
  fc.assert(
    fc.property(side, side, fc.constantFrom(309, 1206), scene, steps, (width, height, payloadBytes, options, steps) => {
      const { send, settle, faults } = connect({ width, height }, payloadBytes);
      let [travelM, waiting] = [0, []];
      for (const [seed, { moves, wireBytes, fates }] of steps.entries()) {
        if (moves) travelM += 0.1;
        const slices = [...send(corridor({ width, height }, travelM, seed, options), wireBytes).slices, ...waiting];
        const fateOf = (i) => fates[i % fates.length];
        waiting = slices.filter((_, i) => fateOf(i) === "waits");
        for (const [i, slice] of slices.entries()) if (fateOf(i) !== "waits") settle(slice, fateOf(i) === "arrives");
        expect(faults()).toMatchObject({ invented: 0, falseSurface: 0, tooFar: 0 });
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

it.each([300, 1000, 5000])("in %i bytes, a thin pole stays, and nothing lies between it and the wall", (wireBytes) => {
  const { show, shown } = connect(SIZE);
  const onPole = (x, y) => x === 37 + (y >> 2);
  const frame = frameOf(SIZE, (x, y) => (onPole(x, y) ? 800 : 5000));
  while (show(frame, wireBytes).partial);
  const near = (value, mm) => Math.abs(value / mm - 1) < 0.017;
  const fits = (value, i) => near(value, 800) || (near(value, 5000) && !onPole(i % 160, Math.floor(i / 160)));
  expect(shown().every(fits)).toBe(true);
});

it("gives back every distance within 0.1% and half a millimetre, and only 0 as 0", () => {
  const size = { width: 256, height: 256 };
  const { show, shown } = connect(size);
  const frame = frameOf(size, (x, y) => 256 * y + x);
  while (!show(frame, 20_000).sharpest);
  expect(shown().findIndex((value, mm) => Math.abs(value - mm) > (mm <= 512 ? 0 : 0.5 + mm / 1000))).toBe(-1);
});

it("sharpens a still scene through its noise on a thin link, and then sends almost nothing", () => {
  const { show, faults } = connect(SIZE);
  const frames = Array.from({ length: 8 }, (_, seed) => corridor(SIZE, 0, seed, { noiseMm: 0.5 }));
  show(frames[0], 400);
  const before = faults();
  const sent = Array.from({ length: 300 }, (_, i) => show(frames[i % 8], 400)).at(-1);
  const withinOnePercent = ({ errors, readings }) => errors.slice(0, 11).reduce((sum, count) => sum + count) / readings;
  expect(withinOnePercent(before)).toBeLessThan(0.7);
  expect(withinOnePercent(faults())).toBeGreaterThan(0.99);
  expect(faults().dropped).toBe(0);
  expect(sent).toMatchObject({ sharpest: true });
  expect(sent.sentBytes).toBeLessThan(OVERHEAD_BYTES + 20);
});

it("uses its bytes among scattered holes, where a frame's size jumps from one level to the next", () => {
  const size = { width: 640, height: 480 };
  const { show, faults } = connect(size);
  const sent = Array.from({ length: 6 }, (_, i) => show(corridor(size, i / 10, i, { dropouts: 0.01 }), 700));
  expect(sent.at(-1).sentBytes).toBeGreaterThan(500);
  expect(faults().dropped / faults().readings).toBeLessThan(0.7);
});

it("follows a wall that creeps closer by less than its noise", () => {
  const { show, shown } = connect(SIZE);
  for (let mm = 3000; mm >= 2950; mm--)
    show(
      frameOf(SIZE, () => mm),
      5000,
    );
  expect(Math.abs(shown()[0] - 2950)).toBeLessThan(10);
});

it("renews every cell in turn, when the largest frame of noise meets the least budget", () => {
  const size = { width: 1920, height: 1080 };
  const { show, decoder } = connect(size, 309);
  const frame = frameOf(size, (x, y) => 1 + (Math.imul(x * 7919 + y, 2_654_435_761) >>> 17));
  for (let i = 0; i < 4; i++) show(frame, 300);
  expect(decoder.composite.ages.oldest()).toBeDefined();
});

it("takes any payload without harm, and changes nothing for one that it refuses", () => {
  const size = { width: 50, height: 37 };
  const { show, shown, decoder } = connect(size);
  const [valid] = show(corridor(size, 0, 1), 1000).payloads;
  const edits = fc.array(fc.tuple(fc.nat(valid.length - 1), fc.nat(255)), { maxLength: 3 });
  const damaged = fc.tuple(edits, fc.nat(valid.length)).map(([changes, cut]) => {
    const payload = valid.slice(0, cut % 2 ? cut : undefined);
    for (const [at, byte] of changes) payload[at] = byte;
    return payload;
  });
  let [order, refused] = [10, 0];
  fc.assert(
    fc.property(fc.oneof(damaged, fc.uint8Array({ maxLength: 60 })), (payload) => {
      const before = Buffer.from(shown().buffer);
      if (decoder.decodeSlice({ payload, order: order++, captured: { atMs: 0, earliestMs: 0 } })) return;
      refused += 1;
      expect(before.equals(Buffer.from(shown().buffer))).toBe(true);
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(refused).toBeGreaterThan(1500);
});

it("accepts only its own cells, of 16-bit pixels", () => {
  const { layout } = connect({ width: 640, height: 480 });
  expect(readLayout(describeLayout(layout))).toEqual({ ...layout, cellWidth: 32, cellHeight: 32 });
  for (const change of [{ pixelFormat: "gray" }, { cellHeight: 16 }])
    expect(readLayout(describeLayout({ ...layout, ...change }))).toBeUndefined();
});

it("keeps its format", () => {
  const { settle, shown } = connect({ width: 24, height: 16 });
  const base64 =
    "EAAGgNFQoQhwc4KE1H7z24Nz1Pr8zNWXpAbrh23xF2HdAS9U4E7Jyj/ptGjoOZ+iJ4nNZhQcj1wGozh9cqgv5SauhwoouCfnjlhrZZnYQ5Ie" +
    "flk=";
  settle({ payload: Buffer.from(base64, "base64"), order: 0, frame: { data: new Uint8Array() } });
  expect(createHash("sha256").update(shown()).digest("hex").slice(0, 16)).toBe("da0c32953b9354ee");
});
