// A short run of a fleet with every type of event. format-1.mcap has those of the first release but `receiver_dropout`, and must never be written again.

import { fileURLToPath } from "node:url";
import type { Frame } from "@emberlink/media";
import type { RecordedEvent } from "../format.js";
import { encodePicture } from "../picture-file.js";
import { aged, STARTED_AT, scriptedRun, statusOf } from "./scripted-run.js";

export const FORMAT_1 = fileURLToPath(new URL("format-1.mcap", import.meta.url));

/** Every pixel differs from its neighbour by one count. */
export function thermalFrame(index: number): Frame {
  const values = Uint16Array.from({ length: 8 * 8 }, (_, i) => 29_315 + 100 * index + i);
  return { width: 8, height: 8, pixelFormat: "gray16le", data: new Uint8Array(values.buffer) };
}

const ORANGE: Frame = {
  width: 8,
  height: 8,
  pixelFormat: "rgb24",
  data: Uint8Array.from({ length: 3 * 8 * 8 }, (_, i) => [240, 120, 20][i % 3]!),
};

function eventsAt(atMs: number): RecordedEvent[] {
  const ant = { robot: "ant", ...aged(atMs, 100) };
  const past = { ...ant, atMs: ant.monotonicMs - 100, uncertaintyMs: 20 };
  const pose = { kind: "telemetry", name: "pose", ruleVersion: 1 } as const;
  const spentMs = { robot: 0, uplink: 20, queue: 0, work: 280, downlink: 0 };
  const gas = { name: "gas", raisedAt: new Date(STARTED_AT.getTime() + atMs - 100).toISOString() };
  const drive = { robot: "ant", name: "drive", id: "c1" };
  const script: Record<number, RecordedEvent[]> = {
    200: [{ type: "telemetry", name: "gps", value: { lat: 52.5, lon: 13.4 }, ...ant }],
    400: [{ type: "telemetry", name: "battery", value: 87, ...ant }],
    600: [
      { type: "command", ...drive, data: { forward: 1 }, ageMs: 3, pictureAgeMaxMs: 170, monotonicMs: ant.monotonicMs },
      { type: "outcome", of: "command", ...drive, outcome: "expired" },
    ],
    1200: [{ type: "alert", id: "a-0", ...gas, data: { ppm: 410 }, ...ant }],
    1400: [{ type: "alert", id: "a-1", ...gas, data: { ppm: 500 }, ...ant }],
    1600: [{ type: "stall", ...pose, medianPeriodMs: 20, thresholdMs: 100, ...past }],
    1800: [{ type: "acknowledged", robot: "ant", id: "a-0" }],
    2000: [{ type: "failsafe", robot: "ant", name: "drive", reason: "timeout" }],
    2200: [{ type: "request", id: 1, name: "plan", data: null, remainingMs: 180, ...ant }],
    2600: [{ type: "miss", id: 1, name: "plan", budgetMs: 300, stage: "work", spentMs, ...ant }],
    3600: [{ type: "resumed", ...pose, silenceMs: 2000, ...past }],
    4200: [{ type: "backfill", name: "battery", value: 86, ...past }],
    4400: [{ type: "stop", robot: "ant", id: "s1", confirmed: true }],
    4600: [{ type: "release", robot: "ant", stop: "s1" }],
    5200: [
      { type: "message", id: "m1", tag: "map", data: [1, 2], ...ant },
      { type: "never_seen", kind: "telemetry", name: "lidar", waitedMs: 5000, ...past },
      { type: "dropout", durationMs: 600, ...past },
      { type: "low_bandwidth", active: true, reason: "lag", lagMs: 2500, dwellMs: null, ...past },
      { type: "backfill_dropped", count: 3, ...past },
      { type: "missed_alerts", robot: "ant", count: 1 },
      { type: "missed_events", robot: "ant", of: "miss", count: 2 },
      { type: "clash", robot: "ant", active: true, addresses: ["192.0.2.7:1", "192.0.2.8:1"] },
      { type: "warning", code: "unknown_key", message: "datagrams from 192.0.2.9:1 match no key" },
      { type: "receiver_dropout", durationMs: 200, ageMs: 200 },
      { type: "skipped", pictures: 4, topics: 0, events: 0 },
    ],
    5400: [
      { type: "topic", topic: "scan", encoding: "cdr", bytes: 3, ...ant },
      { type: "topic_ended", robot: "ant", topic: "scan" },
    ],
    5900: [{ type: "revoked", robot: "bee" }],
  };
  return script[atMs] ?? [];
}

/** Each robot has a picture a second, but bee is silent from 1 s to 4 s. */
export async function sampleRun(): Promise<Uint8Array[]> {
  const thermal = await Promise.all([0, 1, 2, 3, 4, 5].map((index) => encodePicture(thermalFrame(index))));
  const orange = await encodePicture(ORANGE);
  const run = scriptedRun(6, (scene, atMs) => {
    const silent = atMs > 1000 && atMs < 4000;
    const ant = { ...thermalFrame(0), stream: "thermal", ageMs: 100 + (atMs % 1000) };
    const bee = { ...ORANGE, stream: "camera", ageMs: 100 + (silent ? atMs - 1000 : atMs % 1000) };
    if (atMs % 1000 === 0) scene.picture("ant", ant, thermal[atMs / 1000]!);
    if (atMs % 1000 === 0 && !silent) scene.picture("bee", bee, orange);
    if (atMs % 500 === 0) scene.event(statusOf("ant", "up", [ant], atMs));
    if (atMs % 500 === 0) scene.event(statusOf("bee", silent && atMs >= 2500 ? "lost" : "up", [bee], atMs));
    for (const event of eventsAt(atMs)) scene.event(event);
  });
  return [...run];
}
