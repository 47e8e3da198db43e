import { convert, resize } from "@emberlink/media";
import { expect, it } from "vitest";
import { Trial } from "../testing/trial.js";
import { Walkthrough } from "../walkthrough.js";
import { codecCamera } from "./camera.js";

const FPS = 10;
const walkthrough = new Walkthrough(1);
const frames = Array.from({ length: 60 }, (_, i) =>
  resize(convert(walkthrough.frameAt(i), "gray"), { width: 160, height: 120 }),
);
/** Each frame differs from all others, since the simulator dates a payload by its bytes. */
const frameAt = (index) => ({ ...frames[0], data: frames[index % 60].data.map((value) => value ^ (index >> 4)) });
const headerOf = (index) => ({
  stamp: { sec: 1_800_000_000 + index, nanosec: 999_999_999 - index },
  frameId: `camera_${Math.floor(index / 50)}_optical_frame`.padEnd(255, "x"),
});

it.each([
  ["ember", "good", 1],
  ["ember", "weak", 0.97],
  ["ember", "deep", 0.9],
  ["ember", "two-weak", 0.9],
  ["ember", "blackout", 0.9],
  ["raw", "weak", 0.97],
])("with %s on %s, a picture has the header of its newest frame or none", (codec, link, leastShare) => {
  const trial = new Trial(link, { camera: { ...codecCamera(codec, FPS, frameAt), headerOf } }).runTo(2);
  const shown = trial.sim.sample(18_000, () => {
    const { ages, newestMs } = trial.operator.screen;
    const [header, { stamp, frameId }] = [ages.header(), headerOf(Math.round((newestMs * FPS) / 1000))];
    if (header) expect(header).toEqual({ stamp, frameId: header.frameId && frameId });
    return header?.frameId ? 1 : 0;
  });
  expect(shown.filter(Boolean).length / shown.length).toBeGreaterThanOrEqual(leastShare);
});

it("costs a frame of one datagram 12 bytes, whatever the length of an unchanging frame id", () => {
  const bytesAFrame = (headerOf) => {
    const still = codecCamera("ember", FPS, () => frames[0]);
    return new Trial("good", { camera: { ...still, headerOf } }).traffic(10, 20).sentKbps * (125 / FPS);
  };
  const stamped = bytesAFrame((index) => ({ ...headerOf(index), frameId: headerOf(0).frameId }));
  expect(stamped - bytesAFrame(undefined)).toBeCloseTo(12, 0);
});
