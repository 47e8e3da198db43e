import type { Cluster } from "@emberlink/adapters/nats/cluster";
import type { Picture, StatusEvent } from "@emberlink/link";
import type { Frame } from "@emberlink/media";
import { onTestFinished } from "vitest";
import type { BackendControls, BackendFiles, BackendListener } from "../server/backend.js";
import { type ConsoleOptions, serveConsole } from "../server/server.js";

export function statusOf(robot: string, monotonicMs: number, changes: Partial<StatusEvent> = {}): StatusEvent {
  const picture = {
    width: 80,
    height: 60,
    pixelFormat: "gray",
    codec: "raw",
    thermalUnits: "counts",
    depth: false,
  } as const;
  const screen = { camera: "live", picture, pictureAgeMs: 100, pictureAgeMaxMs: 120, strips: [] } as const;
  return {
    ...{ type: "status", robot, monotonicMs, link: "up", lowBandwidth: false, stop: null, clash: false, ...screen },
    ...{ rung: 36, roundTripMs: 40, queueDelayMs: 2, loss: 0, ignoredDatagrams: 0, failsafes: [], stateError: null },
    ...{ stranger: null, otherVersion: null, closeReason: null, paths: [] },
    streams: [{ name: "camera", weight: 1, paused: false, limit: "link", delivery: null, ...screen }],
    ...changes,
  };
}

/** It has a strip for each age. */
export function pictureOf(frame: Frame, monotonicMs: number, agesMs: readonly (number | null)[] = [100]): Picture {
  const height = frame.height / agesMs.length;
  const oldestMs = agesMs.includes(null) ? null : Math.max(...(agesMs as number[]));
  return {
    ...{ ...frame, robot: "rover", stream: "camera", codec: "raw", thermalUnits: "centikelvin", monotonicMs },
    ...{ depth: false, stamp: null, frameId: null },
    ...{ pictureAgeMs: oldestMs, pictureAgeMaxMs: oldestMs },
    strips: agesMs.map((ageMs, i) => ({ top: i * height, height, ageMs, ageMaxMs: ageMs })),
  };
}

/** Enough for the page to show its photo button and its card of files. */
const SHARING = { sharesFolder: () => true } as unknown as BackendFiles;

export interface ScriptedConsole {
  readonly url: string;
  readonly backend: BackendListener;
  /** It stands still unless it is set. */
  readonly time: { nowMs: number; rate: number };
}

/** A console that shows what its test tells it to. It is read-only without `controls`. */
export async function startScriptedConsole(
  options: Partial<ConsoleOptions> = {},
  controls?: BackendControls,
  cluster?: Cluster,
): Promise<ScriptedConsole> {
  const time = { nowMs: 1_000_000, rate: 0 };
  let backend!: BackendListener;
  const follow = (listener: BackendListener): void => {
    backend = listener;
  };
  const server = await serveConsole({
    backend: { time: () => time, follow, cluster, ...(controls && { controls, files: SHARING }) },
    listen: { host: "127.0.0.1", port: 0 },
    ...options,
  });
  onTestFinished(() => server.close());
  return { url: server.url, backend, time };
}
