import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { aged, scriptedRun } from "../../../adapters/src/mcap/testing/scripted-run.js";
import { scratchFolder } from "../../../sources/src/testing/files.js";
import { runInspect } from "./run-inspect.js";

type Sample = readonly [robot: string, name: string, value: unknown, type?: string];

const FLEET: Sample[] = [
  ["ant", "gps", { lat: 52.5, lon: -1.25 }],
  ["ant", "battery", 87],
  ["bee", "gps", { lon: 13, fix: [true, "3d"] }],
  ["ant", "battery", 88, "backfill"],
  ["bee", "mode", "auto"],
];

/** Records a sample each second, and returns the lines of the CSV without their `time`. */
async function csvOf(samples: readonly Sample[], flags: object): Promise<string[]> {
  const run = scriptedRun(samples.length, (scene, atMs) => {
    const [robot, name, value, type = "telemetry"] = samples[atMs / 1000] ?? [];
    if (robot) scene.event({ type, robot, name, value, uncertaintyMs: 0, ...aged(atMs, 0) });
  });
  const folder = scratchFolder({ "run.mcap": Buffer.concat([...run]) });
  const csv = join(folder, "out.csv");
  const spy = vi.spyOn(process.stdout, "write").mockImplementation((_, done) => done());
  onTestFinished(() => spy.mockRestore());
  await runInspect(join(folder, "run.mcap"), { csv, ...flags }).catch((error) => {
    expect(existsSync(csv)).toBe(false);
    throw error;
  });
  return readFileSync(csv, "utf8").match(/(?<=^[^,\n]*,).*/gm)!;
}

test("names and robots choose rows of the default table", async () => {
  const [heading, ...all] = await csvOf(FLEET, {});
  expect(await csvOf(FLEET, { name: ["mode", "battery"] })).toEqual([
    heading,
    ...all.filter((row) => !/gps/.test(row)),
  ]);
  expect(await csvOf(FLEET, { robot: ["bee"], name: ["gps"] })).toEqual([
    heading,
    ...all.filter((row) => /"bee","gps"/.test(row)),
  ]);
});

test("the wide table has a row for each sample, and carries no value forward", async () => {
  expect(await csvOf(FLEET, { wide: true, name: ["gps", "battery"] })).toEqual([
    'elapsed_s,robot,name,age_ms,backfill,"battery","gps.lat","gps.lon","gps.fix.0","gps.fix.1"',
    '0,"ant","gps",0,false,,52.5,-1.25,,',
    '1,"ant","battery",0,false,87,,,,',
    '2,"bee","gps",0,false,,,13,true,"3d"',
    '3,"ant","battery",0,true,88,,,,',
  ]);
  expect(await csvOf([], { wide: true })).toEqual(["elapsed_s,robot,name,age_ms,backfill"]);
});

test("fields that read alike get columns of their own, and none is a formula", async () => {
  const samples: Sample[] = [
    ["ant", "a", { "b.c": 1, b: { c: 2 }, "b.c (2)": 3 }],
    ["ant", "a.b", { C: 4 }],
    ["ant", "Time", 5],
    ["ant", "'=x", 6],
    ["ant", "=x", "=1+1"],
  ];
  expect(await csvOf(samples, { wide: true })).toEqual([
    `elapsed_s,robot,name,age_ms,backfill,"'=x","'=x (2)","Time (2)","a.b.c","a.b.c (2)","a.b.c (2) (2)","a.b.C (3)"`,
    '0,"ant","a",0,false,,,,1,2,3,',
    '1,"ant","a.b",0,false,,,,,,,4',
    '2,"ant","Time",0,false,,,5,,,,',
    `3,"ant","'=x",0,false,6,,,,,,`,
    `4,"ant","'=x",0,false,,"'=1+1",,,,,`,
  ]);
});

test("the wide table has at most 1,000 fields, and only the chosen ones count", async () => {
  const samples: Sample[] = [["ant", "scan", Array(1000).fill(1)], FLEET[1]!];
  await expect(csvOf(samples, { wide: true })).rejects.toThrow(/room for 1,000 fields.*--name/);
  expect((await csvOf(samples, { wide: true, name: ["scan"] }))[1]!.split(",")).toHaveLength(1005);
});

test.each([
  [{ name: ["gps", "batery"] }, 'no telemetry named "batery"; choose from "battery", "gps", "mode"'],
  [{ robot: ["cat"] }, 'no telemetry from the robot "cat"; choose from "ant", "bee"'],
  [{ robot: ["ant"], name: ["mode"] }, 'no telemetry from "ant" named "mode"; choose from "battery", "gps"'],
  [{ csv: undefined, wide: true }, "add --csv FILE"],
])("%j is refused, and no file is made", async (flags, message) => {
  await expect(csvOf(FLEET, flags)).rejects.toThrow(message);
});
