// Prints the tables of docs/benchmarks/depth.md: `links` in virtual time, or `speed` on this computer's clock.

import { type CodecName, codecNamed, createSyncEncoder, type Frame, layoutFor, values16 } from "@emberlink/media";
import { RecentMap } from "@emberlink/protocol";
import { countFaults, type Faults } from "../packages/media/src/depth/testing/faults.js";
import { corridor, type SceneOptions } from "../packages/media/src/depth/testing/scene.js";
import { percentile } from "../packages/sim/src/percentile.js";
import { Trial } from "../packages/sim/src/testing/trial.js";
import { codecCamera } from "../packages/sim/src/world/camera.js";

const SIZE = { width: 640, height: 480 } as const;
const FPS = 15;
const [FROM_S, TO_S] = [5, 15];
const SCENES: Readonly<Record<string, SceneOptions & { readonly metresASecond: number }>> = {
  driving: { metresASecond: 0.5, noiseMm: 1 },
  still: { metresASecond: 0, noiseMm: 1 },
  speckled: { metresASecond: 0.5, noiseMm: 1, dropouts: 0.01 },
};

function framesOf(scene: string): (index: number) => Frame {
  const [options, frames] = [SCENES[scene]!, new RecentMap<number, Frame>(64)];
  return (index) => frames.touch(index, () => corridor(SIZE, (options.metresASecond * index) / FPS, index, options));
}

function printRow(...cells: readonly (string | number)[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

function measureLink(scene: string, link: string, codec: CodecName): void {
  const frameAt = framesOf(scene);
  const camera = codecCamera(codec, FPS, frameAt);
  const { cellWidth: side } = camera.layout;
  const trial = new Trial(link, { camera });
  const [agesMs, samples]: [number[], Faults[]] = [[], []];
  for (let second = FROM_S; second < TO_S; second++) {
    agesMs.push(...trial.pictureAgesMs(second, second + 1));
    const screen = trial.operator.screen!;
    const truths = Array.from({ length: (SIZE.width * SIZE.height) / side ** 2 }, (_, cell) =>
      values16(frameAt(Math.round((screen.capturedAtMs(cell) * FPS) / 1000)).data),
    );
    const truthAt = (x: number, y: number) => truths[Math.floor(y / side) * (SIZE.width / side) + Math.floor(x / side)];
    samples.push(countFaults(SIZE, 32, values16(screen.snapshot().data), truthAt));
  }
  const total = (count: (faults: Faults) => number): number => samples.reduce((sum, each) => sum + count(each), 0);
  const share = (part: number, whole: number): string => (part === 0 ? "0" : `${((100 * part) / whole).toFixed(2)}%`);
  const [pixels, readings] = [total(({ pixels }) => pixels), total(({ readings }) => readings)];
  const kept = readings - total(({ dropped }) => dropped);
  const errorAt = (quantile: number): string => {
    let [steps, below] = [0, total(({ errors }) => errors[0]!)];
    while (below < quantile * kept) {
      steps += 1;
      below += total(({ errors }) => errors[steps]!);
    }
    return kept === 0 ? "–" : (steps / 10).toFixed(1);
  };
  printRow(
    ...[scene, `\`${link}\``, `\`${codec}\``, Math.round(trial.traffic(FROM_S, TO_S).sentKbps)],
    [0.5, 0.95].map((quantile) => Math.round(percentile(agesMs, quantile))).join(" / "),
    `${errorAt(0.5)} / ${errorAt(0.95)}`,
    share(
      total(({ falseSurface }) => falseSurface),
      readings,
    ),
    share(
      total(({ tooFar }) => tooFar),
      readings,
    ),
    share(
      total(({ invented }) => invented),
      pixels - readings,
    ),
    share(readings - kept, readings),
  );
}

function measureSpeed(scene: string, wireBytes: number): void {
  const frames = Array.from({ length: 60 }, (_, index) => framesOf(scene)(index));
  const layout = layoutFor(frames[0]!, "depth", "counts");
  const [encode, decoder] = [createSyncEncoder(layout), codecNamed("depth").createDecoder(layout)];
  const link = { bytesPerMs: wireBytes, latenessMs: 0, loss: 0 };
  const spec = { epoch: 0, wireBytes, maxPayloadBytes: 1206, overheadBytes: 54, link, urgent: true };
  const [encodeMs, decodeMs]: [number[], number[]] = [[], []];
  let [outcomes, order]: [{ number: number; arrived: boolean }[], number] = [[], 0];
  for (let i = 0; i < 330; i++) {
    const startMs = performance.now();
    const { payloads } = encode(frames[Math.abs((i % 118) - 59)]!.data, { slices: { ...spec, outcomes } });
    const encodedMs = performance.now();
    outcomes = payloads.map((payload) => {
      const arrived = decoder.decodeSlice!({ payload, order, captured: { atMs: i, earliestMs: i } }) !== undefined;
      return { number: order++, arrived };
    });
    if (i < 30) continue;
    encodeMs.push(encodedMs - startMs);
    decodeMs.push(performance.now() - encodedMs);
  }
  const spread = (ms: number[]): string =>
    [0.5, 0.95].map((quantile) => percentile(ms, quantile).toFixed(1)).join(" / ");
  printRow(scene, wireBytes, spread(encodeMs), spread(decodeMs));
}

const [table, ...scenes] = process.argv.slice(2);
if (table !== "links" && table !== "speed") throw new Error("usage: npm run bench:depth -- links|speed [SCENE...]");
for (const scene of scenes.length > 0 ? scenes : Object.keys(SCENES)) {
  if (table === "speed") for (const wireBytes of [1000, 6000, 16_000]) measureSpeed(scene, wireBytes);
  for (const codec of table === "speed"
    ? []
    : scene === "driving"
      ? (["depth", "ember"] as const)
      : (["depth"] as const))
    for (const link of ["good", "weak", "deep"]) measureLink(scene, link, codec);
}
