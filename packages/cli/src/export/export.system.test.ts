import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { encodePicture } from "@emberlink/adapters/mcap";
import { beforeEach, expect, test } from "vitest";
import { FORMAT_1 } from "../../../adapters/src/mcap/testing/sample.js";
import { scriptedRun, statusOf } from "../../../adapters/src/mcap/testing/scripted-run.js";
import { eventually } from "../../../link/src/testing/ends.js";
import { flatFrame } from "../../../link/src/testing/frames.js";
import { testLuma, testStream } from "../../../media/src/h264/testing/streams.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { EMBERLINK, type Running, start } from "../testing/command.js";

const RELEASED = fileURLToPath(new URL("../../../api/released/files/run.mcap", import.meta.url));
const SHORT = ["run.mcap", "--to", "0.2"];

const hasFfmpeg = spawnSync("ffprobe", ["-version"]).status === 0;
beforeEach((context) => context.skip(!hasFfmpeg, "ffmpeg is absent"));

/** A folder with a recording as run.mcap. `setup` is shell code that runs there before each export. */
function workplace(recording: Uint8Array = readFileSync(RELEASED), setup = ":") {
  const folder = scratchFolder({ "run.mcap": recording });
  const run = (...args: string[]): Running =>
    start(["sh", "-c", `cd "$0" && ${setup} && exec "$@"`, folder, ...EMBERLINK, "export", ...args]);
  const finish = async (...args: string[]): Promise<[number | null, string]> => {
    const command = run(...args);
    return [await command.exited, command.log()];
  };
  return { run, finish, at: (name: string) => join(folder, name), files: () => readdirSync(folder).sort() };
}

function probe(path: string) {
  const args = ["-v", "error", "-show_format", "-show_streams", "-of", "json", path];
  const { format, streams } = JSON.parse(execFileSync("ffprobe", args, { encoding: "utf8" }));
  return { ...streams[0], seconds: Number(format.duration) };
}

/** The top left 64x64 pixels of the frame at that time. */
function pixelsAt(path: string, seconds: number, format: string): Buffer {
  const output = ["-frames:v", "1", "-vf", "crop=64:64:0:0", "-pix_fmt", format, "-f", "rawvideo", "-"];
  return execFileSync("ffmpeg", ["-v", "error", "-ss", `${seconds}`, "-i", path, ...output]);
}

test("a recording of the first release becomes a private MP4 of the run's length, fit for a browser", async () => {
  const { finish, at, files } = workplace();
  const args = ["--video", "-a:b %d.mp4", "--show-time", "--show-age"];
  const log = /Exporting thermal of .*its first stream.*Wrote -a:b %d.mp4: 0:00:03.2/s;
  expect(await finish("run.mcap", ...args)).toEqual([0, expect.stringMatching(log)]);
  const video = at("-a:b %d.mp4");
  const { durationMs } = JSON.parse(readFileSync(join(RELEASED, "../../output/inspect.json"), "utf8"));
  expect(Math.abs(1000 * probe(video).seconds - durationMs)).toBeLessThan(18);
  expect(probe(video)).toMatchObject({
    ...{ codec_name: "h264", pix_fmt: "yuv420p", width: 640, sample_aspect_ratio: "1:1" },
    ...{ color_range: "tv", color_space: "smpte170m", color_primaries: "bt709", color_transfer: "bt709" },
  });
  expect(readFileSync(video).indexOf("moov")).toBeLessThan(readFileSync(video).indexOf("mdat"));
  expect([statSync(video).mode & 0o777, files()]).toEqual([0o600, ["-a:b %d.mp4", "run.mcap"]]);
});

test("a range begins with the picture then on screen, in its own colour, and an outage is marked", async () => {
  const { finish, at } = workplace(readFileSync(FORMAT_1));
  const range = ["--from", "0:00:01.5", "--to", "2030-01-02T03:04:09.5Z"];
  expect((await finish("run.mcap", "--video", "bee.mp4", "--robot", "bee", ...range))[0]).toBe(0);
  expect(probe(at("bee.mp4")).seconds).toBe(3);
  const [first, outage, after] = [0, 2, 2.6].map((seconds) => pixelsAt(at("bee.mp4"), seconds, "rgb24"));
  const isOrange = (rgb: Buffer): boolean => rgb.every((value, at) => Math.abs(value - [240, 120, 20][at % 3]!) < 7);
  expect([first!, outage!, after!].map(isOrange)).toEqual([true, false, true]);
});

test("H.264 and its smaller fallback play at their own times, from a file that was cut", async () => {
  const camera = { stream: "camera", width: 64, height: 48, pixelFormat: "yuv420p", ageMs: 70 } as const;
  const fallback = { ...camera, ...flatFrame(255, 16, 12) };
  const [units, image] = [testStream({ ...camera, frames: 20, keyframeEvery: 20 }), await encodePicture(fallback)];
  const run = scriptedRun(4, (scene, atMs) => {
    if (atMs % 100 !== 0) return;
    if (atMs < 2000) scene.video("rover", camera, { data: units[atMs / 100]!, keyframe: atMs === 0 });
    else scene.picture("rover", fallback, image);
    scene.event(statusOf("rover", "up", [atMs < 2000 ? camera : fallback], atMs));
  });
  const seconds = [...run];
  const { finish, at } = workplace(Buffer.concat([...seconds.slice(0, 3), seconds[3]!.subarray(0, 100)]));
  const outcome = await finish("run.mcap", "--video", "out.mp4", "--from", "1");
  expect(outcome).toEqual([0, expect.stringContaining("cut short")]);
  expect(probe(at("out.mp4"))).toMatchObject({ width: 640, height: 480, seconds: 1.9 });
  // The first macroblock is painted by every twelfth frame.
  expect([0.1, 0.25, 1.1].map((time) => pixelsAt(at("out.mp4"), time, "yuv420p")[0])).toEqual(
    [testLuma(0, 0), testLuma(12, 0), 235].map((luma) => expect.closeTo(luma, -0.7)),
  );
});

test("a file is replaced only when asked, and the recording never", async () => {
  const { finish, at } = workplace();
  writeFileSync(at("old.mp4"), "kept", { mode: 0o644 });
  symlinkSync("run.mcap", at("link.mp4"));
  expect(await finish(...SHORT, "--video", "old.mp4")).toEqual([1, expect.stringContaining("add --replace")]);
  expect(readFileSync(at("old.mp4"), "utf8")).toBe("kept");
  expect(await finish(...SHORT, "--video", "link.mp4", "--replace")).toEqual([2, expect.stringContaining("itself")]);
  expect(await finish(...SHORT, "--video", "out.avi")).toEqual([2, expect.stringContaining("must end in .mp4")]);
  expect((await finish(...SHORT, "--video", "old.mp4", "--replace"))[0]).toBe(0);
  expect([probe(at("old.mp4")).seconds, statSync(at("old.mp4")).mode & 0o777]).toEqual([0.2, 0o600]);
  expect(readFileSync(at("run.mcap"))).toEqual(readFileSync(RELEASED));
});

test("it shows progress, and Ctrl-C leaves the earlier file and no other", async () => {
  const camera = { stream: "camera", ...flatFrame(9, 8, 8), ageMs: 70 };
  const image = await encodePicture(camera);
  const hour = scriptedRun(3600, (scene, atMs) => {
    if (atMs === 0) scene.picture("rover", camera, image);
    if (atMs % 600_000 === 0) scene.event(statusOf("rover", "lost", [], atMs));
  });
  const { run, at, files } = workplace(Buffer.concat([...hour]));
  writeFileSync(at("out.mp4"), "kept");
  const command = run("run.mcap", "--video", "out.mp4", "--replace");
  await command.says(/writing out.mp4: \d+%, about .* to go/);
  await eventually(() => expect(files()).toHaveLength(3));
  command.child.kill("SIGINT");
  expect([await command.exited, command.log()]).toEqual([1, expect.stringContaining("out.mp4 was not written")]);
  expect([files(), readFileSync(at("out.mp4"), "utf8")]).toEqual([["out.mp4", "run.mcap"], "kept"]);
});

test.each([
  ["without ffmpeg", "PATH=/nowhere", "needs ffmpeg, which is not on the PATH"],
  ["without libx264", 'PATH="$0"', "lacks the H.264 encoder libx264"],
  ["with no room for the file", "ulimit -f 1", "ffmpeg could not write the video"],
])("%s it says so, and leaves no file", async (_, setup, message) => {
  const { finish, at, files } = workplace(undefined, setup);
  writeFileSync(at("ffmpeg"), `#!/bin/sh\necho "Unknown encoder 'libx264'" >&2\nexit 1\n`, { mode: 0o755 });
  expect(await finish(...SHORT, "--video", "out.mp4")).toEqual([1, expect.stringContaining(message)]);
  expect(files()).toEqual(["ffmpeg", "run.mcap"]);
});
