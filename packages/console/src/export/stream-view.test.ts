import { readFileSync } from "node:fs";
import { encodePicture } from "@emberlink/adapters/mcap";
import { expect, onTestFinished, test } from "vitest";
import { openRecording } from "../../../adapters/src/mcap/testing/read-back.js";
import { aged, statusOf } from "../../../adapters/src/mcap/testing/scripted-run.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { scratchFile } from "../../../sources/src/testing/files.js";
import { recorded } from "../replay/testing/open-player.js";
import { StreamView } from "./stream-view.js";
import { surveyStream } from "./survey.js";

const CAMERA = { stream: "camera", width: 16, height: 8, pixelFormat: "gray", ageMs: 100 } as const;
/** The picture of second N is all of gray N. */
const IMAGES = await Promise.all(Array.from({ length: 12 }, (_, second) => encodePicture(flatFrame(second, 16, 8))));

function open(path: string): StreamView {
  const recording = openRecording(path);
  const view = new StreamView(recording, recording.streams[0]!, expect.unreachable);
  onTestFinished(() => view.close());
  return view;
}

/** Returns the picture's gray and the fault at each time. */
async function watch(path: string, timesMs: readonly number[]): Promise<unknown[]> {
  const [view, seen] = [open(path), [] as unknown[]];
  for (const atMs of timesMs) {
    const { picture, fault } = await view.at(atMs);
    seen.push([picture?.data[0], fault]);
  }
  return seen;
}

/** Plays a picture each second, and a status each 250 ms. */
function live(scene, atMs: number, changes = {}): void {
  if (atMs % 1000 === 0) scene.picture("rover", CAMERA, IMAGES[atMs / 1000]);
  if (atMs % 250 === 0) scene.event({ ...statusOf("rover", "up", [CAMERA], atMs), ...changes });
}

test("it shows the wait, an outage and a shutdown in the console's words, from any start", async () => {
  const path = recorded(12, (scene, atMs) => {
    const lost = (sinceMs: number) => statusOf("rover", "lost", [{ ...CAMERA, ageMs: atMs - sinceMs }], atMs);
    if (atMs < 1000) scene.event({ ...statusOf("rover", "waiting", [], atMs), robot: null });
    else if (atMs >= 9000) scene.event({ ...lost(8000), closeReason: "shutdown" });
    else if (atMs >= 3000 && atMs < 7000) scene.event(lost(2000));
    else live(scene, atMs);
  });
  expect(await watch(path, [0, 999, 1000, 2999, 3500, 6900, 7000, 11_900])).toEqual([
    [undefined, "Waiting for the robot"],
    [undefined, "Waiting for the robot"],
    [1, undefined],
    [2, undefined],
    [2, "Link lost"],
    [2, "Link lost"],
    [7, undefined],
    [8, "Sender shut down"],
  ]);
  const { picture, atMs } = await open(path).at(6000);
  expect([picture!.data[0], picture!.pictureAgeMs! + atMs - picture!.monotonicMs]).toEqual([2, 4100]);
});

test("a receiver's pause is named from its start, though it is recorded at its end", async () => {
  const path = recorded(8, (scene, atMs) => {
    if (atMs === 6000) scene.event({ type: "receiver_dropout", durationMs: 4000, ageMs: 4000 });
    if (atMs <= 2000 || atMs >= 6000) live(scene, atMs);
  });
  expect(await watch(path, [1900, 2100, 5900, 6000])).toEqual([
    [1, undefined],
    [2, "Receiver paused"],
    [2, "Receiver paused"],
    [6, undefined],
  ]);
});

test("pictures that the recorder skipped are not blamed on the link, but a real wait is", async () => {
  const runWith = (ageAt: (atMs: number) => number): string =>
    recorded(6, (scene, atMs) => {
      if (atMs <= 1000) live(scene, atMs);
      else if (atMs % 250 === 0) scene.event(statusOf("rover", "up", [{ ...CAMERA, ageMs: ageAt(atMs) }], atMs));
    });
  const timesMs = Array.from({ length: 60 }, (_, step) => 2900 + 50 * step);
  const [skipped, waited] = [runWith(() => 100), runWith((atMs) => atMs - 900)];
  expect(await watch(skipped, timesMs)).toEqual(timesMs.map(() => [1, "Not recorded"]));
  expect(await watch(waited, timesMs)).toEqual(timesMs.map(() => [1, "Picture stale"]));
});

test("across damage the last picture stays, and is said not to be recorded", async () => {
  const bytes = readFileSync(recorded(12, live));
  bytes.fill(0, Math.floor(0.4 * bytes.length), Math.floor(0.8 * bytes.length));
  const seen = await watch(scratchFile("damaged.mcap", bytes), [1000, 7000, 11_500]);
  expect(seen).toEqual([
    [1, undefined],
    [expect.toSatisfy((second) => second < 5), "Not recorded"],
    [11, undefined],
  ]);
});

test("a picture with no image of its own is fresh, and a withdrawn one is gone", async () => {
  const path = recorded(8, (scene, atMs) => {
    const status = statusOf("rover", "up", [CAMERA], atMs);
    const withdrawn = { ...status.streams[0]!, picture: null, pictureAgeMs: null, pictureAgeMaxMs: null };
    scene.event(atMs < 6000 ? status : { ...status, streams: [withdrawn] });
    if (atMs < 5900) scene.picture("rover", CAMERA, atMs === 0 ? IMAGES[3] : undefined);
  });
  expect(await watch(path, [5000, 6000])).toEqual([
    [3, undefined],
    [undefined, "Picture arriving"],
  ]);
  expect(await watch(path, [7000])).toEqual([[undefined, "Picture arriving"]]);
});

test("an 8-bit camera is thermal once it has published its range, and a fallback is tagged", async () => {
  const view = open(
    recorded(3, (scene, atMs) => {
      const [stream] = statusOf("rover", "up", [CAMERA], atMs).streams;
      live(scene, atMs, { streams: [{ ...stream, delivery: atMs < 1000 ? "all" : "fallback" }] });
      if (atMs === 1000)
        scene.event({ type: "telemetry", robot: "rover", name: "thermal", value: {}, ...aged(atMs, 5) });
    }),
  );
  expect(await view.at(500)).toMatchObject({ thermal: false, caution: undefined });
  expect(await view.at(1500)).toMatchObject({ thermal: true, caution: "Fallback picture" });
});

test.each([
  [80, 60, 640, 480],
  [321, 241, 642, 482],
  [641, 481, 642, 482],
  [1080, 1920, 1080, 1920],
  [1280, 4, 1280, 180],
])("a stream of %ix%i, after a smaller one, makes a video of %ix%i", (wide, high, width, height) => {
  const recording = openRecording(
    recorded(3, (scene, atMs) => {
      const view = atMs >= 1000 && atMs < 2000 ? { ...CAMERA, width: wide, height: high } : CAMERA;
      scene.picture("rover", view, IMAGES[0]);
      scene.event(statusOf("rover", "up", [view], atMs));
    }),
  );
  const survey = (toMs: number) => surveyStream(recording, recording.streams[0]!, { fromMs: 0, toMs });
  expect(survey(Number.POSITIVE_INFINITY)).toEqual({ durationMs: 2950, size: { width, height } });
  expect(survey(500).size).toEqual({ width: 640, height: 320 });
});
