import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../../config/src/settings/config-file.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { monotonicMs } from "../runtime/clock.js";
import { startOperator, startPair, startRobot } from "../testing/ends.js";
import type { TransferOptions } from "./operator/types.js";

const CONTENT = randomBytes(600_000);
const WHOLE = { size: CONTENT.length, sha256: createHash("sha256").update(CONTENT).digest("hex") };
/** At this pinned rate the content takes about half a second. */
const RUNG = 900;

async function ends() {
  const [share, inbox, home] = [scratchFolder({ file: CONTENT }), scratchFolder(), scratchFolder({ file: CONTENT })];
  const pair = await startPair({ share, inbox, rung: RUNG });
  const { receiver } = pair;
  const copy = { get: join(home, "copy"), put: join(inbox, "copy") };
  const original = { get: join(share, "file"), put: join(home, "file") };
  const transfer = (direction: "get" | "put", options?: TransferOptions) =>
    direction === "get"
      ? receiver.getFile("rover", "file", copy.get, options)
      : receiver.putFile("rover", original.put, "copy", options);
  /** Stops a transfer part of the way. */
  const begin = async (direction: "get" | "put"): Promise<void> => {
    const stop = new AbortController();
    const stopped = transfer(direction, {
      signal: stop.signal,
      onProgress: ({ offset }) => offset > 0 && stop.abort(),
    });
    await expect(stopped).rejects.toMatchObject({ name: "AbortError" });
  };
  const partials = (): string[] =>
    [home, inbox].flatMap((folder) =>
      fs.readdirSync(folder).flatMap((name) => (name.startsWith(".") ? join(folder, name) : [])),
    );
  const partial = (ending: string): string => partials().find((path) => path.endsWith(ending))!;
  return { ...pair, share, inbox, home, copy, original, transfer, begin, partials, partial };
}

const refusal = (work: Promise<unknown>): Promise<string> =>
  work.then(
    () => "no refusal",
    ({ code, message }) => `${code}: ${message}`,
  );

for (const direction of ["get", "put"] as const) {
  test(`a ${direction} that was stopped shows no file, and the next resumes it`, async () => {
    const { copy, transfer, begin, partials } = await ends();
    await begin(direction);
    expect(fs.existsSync(copy[direction])).toBe(false);
    const offsets: number[] = [];
    expect(await transfer(direction, { onProgress: ({ offset }) => offsets.push(offset) })).toEqual(WHOLE);
    expect(offsets[0]).toBeGreaterThan(0);
    expect(offsets.at(-1)).toBe(CONTENT.length);
    expect(CONTENT.equals(fs.readFileSync(copy[direction]))).toBe(true);
    expect(partials()).toEqual([]);
  });

  test(`a ${direction} fails if its file changes, during it or between attempts, and then starts afresh`, async () => {
    const { copy, original, transfer, begin, partials } = await ends();
    const { atime, mtime } = fs.statSync(original[direction]);
    const change = (): void => {
      fs.writeFileSync(original[direction], randomBytes(9), { flag: "r+" });
      fs.utimesSync(original[direction], atime, mtime);
    };
    const onProgress = ({ offset }: { offset: number }): unknown => offset === 0 && change();
    expect(await refusal(transfer(direction, { onProgress }))).toMatch(/^file_changed: .* has changed since/);
    expect(partials()).toEqual([]);
    await begin(direction);
    change();
    expect(await refusal(transfer(direction))).toMatch(/^file_changed: .* has changed since/);
    expect([partials(), fs.existsSync(copy[direction])]).toEqual([[], false]);
    await transfer(direction);
    expect(fs.readFileSync(copy[direction]).equals(fs.readFileSync(original[direction]))).toBe(true);
  });

  test(`a ${direction} that runs twice at once succeeds twice`, async () => {
    const { copy, transfer, begin, partials } = await ends();
    await begin(direction);
    expect(await Promise.all([transfer(direction), transfer(direction)])).toEqual([WHOLE, WHOLE]);
    expect([partials(), CONTENT.equals(fs.readFileSync(copy[direction]))]).toEqual([[], true]);
  });

  test(`the hash finds damage to the part that a ${direction} resumes`, async () => {
    const { copy, transfer, begin, partials, partial } = await ends();
    await begin(direction);
    fs.writeFileSync(partial(".part"), "damage", { flag: "r+" });
    expect(await refusal(transfer(direction))).toMatch(/^file_changed: .* does not have the original's hash/);
    expect([partials(), fs.existsSync(copy[direction])]).toEqual([[], false]);
  });
}

test.for([
  ["of a later format", (path: string) => fs.writeFileSync(path, `${fs.readFileSync(path)}`.replace(":1,", ":2,"))],
  ["cut short", (path: string) => fs.truncateSync(path, 20)],
] as const)("resume state that is %s starts the file afresh", async ([, spoil]) => {
  const { transfer, begin, partial } = await ends();
  await begin("get");
  spoil(partial(".json"));
  const offsets: number[] = [];
  expect(await transfer("get", { onProgress: ({ offset }) => offsets.push(offset) })).toEqual(WHOLE);
  expect(offsets[0]).toBe(0);
});

test("a get replaces a local file only with a whole copy", async () => {
  const { receiver, copy, transfer, begin } = await ends();
  fs.writeFileSync(copy.get, "old");
  await begin("get");
  expect(await refusal(receiver.getFile("rover", "missing", copy.get))).toMatch(/^not_found/);
  expect(fs.readFileSync(copy.get, "utf8")).toBe("old");
  expect(await refusal(receiver.getFile("rover", "file", "/dev/null"))).toMatch(/not an ordinary file/);
  await transfer("get");
  expect(fs.statSync(copy.get).size).toBe(CONTENT.length);
});

test("a put replaces a file only when asked to, even one that appears meanwhile, and may be repeated", async () => {
  const { receiver, copy, original, transfer, partials } = await ends();
  const other = Buffer.alloc(CONTENT.length);
  const onProgress = ({ offset }: { offset: number }): unknown => offset === 0 && fs.writeFileSync(copy.put, other);
  expect(await refusal(transfer("put", { onProgress }))).toMatch(/^file_exists/);
  expect(await refusal(transfer("put"))).toMatch(/^file_exists/);
  expect([partials(), other.equals(fs.readFileSync(copy.put))]).toEqual([[], true]);
  await receiver.putFile("rover", original.put, "copy", { replace: true });
  expect(await transfer("put")).toEqual(WHOLE);
});

test("nothing outside the folders can be reached, and only files and folders are listed", async () => {
  const { receiver, share, inbox, home, begin, partial } = await ends();
  const outside = scratchFolder({ secret: "secret" });
  for (const folder of [share, inbox]) {
    fs.symlinkSync(outside, join(folder, "folder-link"));
    fs.symlinkSync(join(outside, "secret"), join(folder, "file-link"));
    execFileSync("mkfifo", [join(folder, "fifo")]);
  }
  fs.mkdirSync(join(share, "logs"));
  fs.writeFileSync(join(share, ".emberlink-0.part"), "");
  const { entries } = await receiver.listFiles("rover");
  expect(entries).toMatchObject([
    { name: "file", type: "file", size: CONTENT.length },
    { name: "logs", type: "folder", size: null },
  ]);
  const names = [
    "folder-link/secret",
    "file-link",
    "fifo",
    "../x",
    "logs/../../x",
    `${outside}/secret`,
    ".emberlink-0.part",
  ];
  for (const name of names) {
    expect(await refusal(receiver.listFiles("rover", name))).toMatch(/^not_allowed/);
    expect(await refusal(receiver.getFile("rover", name, join(home, "x")))).toMatch(/^not_allowed/);
    const put = receiver.putFile("rover", join(home, "file"), name, { replace: true });
    expect(await refusal(put)).toMatch(/^(not_allowed|file_exists)/);
  }
  for (const plant of [fs.symlinkSync, fs.linkSync]) {
    await begin("put");
    const path = partial(".part");
    fs.rmSync(path);
    plant(join(outside, "secret"), path);
    await receiver.putFile("rover", join(home, "file"), "copy");
    fs.rmSync(join(inbox, "copy"));
  }
  expect([fs.readdirSync(outside), fs.readFileSync(join(outside, "secret"), "utf8")]).toEqual([["secret"], "secret"]);
});

test("a file past 4 GiB is refused at once, and an empty one crosses", async () => {
  const { original, transfer } = await ends();
  for (const direction of ["get", "put"] as const) {
    fs.truncateSync(original[direction], 2 ** 32 + 1);
    expect(await refusal(transfer(direction))).toMatch(/^too_large: .* limit of 4 GiB/);
    fs.truncateSync(original[direction], 0);
    expect(await transfer(direction)).toMatchObject({ size: 0 });
  }
});

test("a put removes what was abandoned a week ago", async () => {
  const { receiver, original, begin, partials, partial } = await ends();
  await begin("put");
  // The robot has closed the first by the time that it answers this.
  await receiver.listFiles("rover");
  fs.utimesSync(partial(".part"), 0, 0);
  await receiver.putFile("rover", original.put, "other");
  expect(partials()).toEqual([]);
});

test("a robot opens no folder unless told to, and does not start with one that is missing", async () => {
  const { receiver } = await startPair();
  const local = join(scratchFolder({ file: "x" }), "file");
  expect(await refusal(receiver.listFiles(undefined))).toMatch(/^not_allowed: .*--share/);
  expect(await refusal(receiver.putFile(undefined, local, "file"))).toMatch(/^not_allowed: .*--inbox/);
  expect(await refusal(receiver.listFiles("other"))).toMatch(/^unknown_robot/);
  expect(await refusal(startRobot(receiver.address, { share: `${local}s` }))).toMatch(/^open_failed: .*no such file/);
});

test("a folder that is turned off in a config file stays closed", async () => {
  const { receiver } = await startPair(parseConfig("share: no\ninbox: off\n", join(scratchFolder(), "r.yaml"), "send"));
  const local = join(scratchFolder({ file: "x" }), "file");
  expect(await refusal(receiver.listFiles("rover"))).toMatch(/^not_allowed: .*--share/);
  expect(await refusal(receiver.putFile("rover", local, "file"))).toMatch(/^not_allowed: .*--inbox/);
});

test("closing the receiver ends a transfer that waits for its robot", async () => {
  const { receiver } = await startOperator();
  const waiting = refusal(receiver.listFiles("rover"));
  await receiver.close();
  expect(await waiting).toMatch(/^closed/);
});

test("a snapshot of a paused stream is its newest frame, exactly, with its true age", async () => {
  const { sender, receiver } = await startPair({ rung: RUNG, streams: { heat: { paused: true }, rear: {} } });
  const frame = { width: 320, height: 240, pixelFormat: "gray16le", data: randomBytes(320 * 240 * 2) } as const;
  const madeAtMs = monotonicMs() - 5000;
  sender.offerFrame({ ...frame, data: new Uint8Array(frame.data.length) }, { madeAtMs: madeAtMs - 100 });
  const header = { stamp: { sec: 7, nanosec: 8 }, frameId: "optical", depth: true };
  sender.offerFrame(frame, { madeAtMs, ...header });
  const { data, ...snapshot } = await receiver.snapshot("rover");
  expect(snapshot).toMatchObject({ robot: "rover", stream: "heat", width: 320, height: 240, pixelFormat: "gray16le" });
  expect(snapshot).toMatchObject(header);
  expect(frame.data.equals(data)).toBe(true);
  const trueAgeMs = snapshot.monotonicMs - madeAtMs;
  expect(snapshot.ageMaxMs).toBeGreaterThanOrEqual(trueAgeMs - 1);
  expect(Math.abs(snapshot.ageMs - trueAgeMs)).toBeLessThan(1000);
  expect(await refusal(receiver.snapshot("rover", { stream: "rear" }))).toMatch(/^not_found: .* no frame yet/);
  expect(await refusal(receiver.snapshot("rover", { stream: "side" }))).toMatch(/^unknown_stream/);
});
