// A live, demo or replay page, with a camera of any shape and the events that a test gives it.

import type { LinkEvent, StatusEvent } from "@emberlink/api";
import { vi } from "vitest";
import { pathOf } from "../../../adapters/src/paths/testing/path-status.js";
import { celsius } from "../../../link/src/testing/frames.js";
import type { DemoState } from "../demo/demo-messages.js";
import type { ReplayState } from "../replay/replay-messages.js";
import type { BackendControls } from "../server/backend.js";
import { pictureOf, type ScriptedConsole, startScriptedConsole, statusOf } from "./scripted-console.js";

export const MODES = ["live", "demo", "replay"] as const;
export type Mode = (typeof MODES)[number];

/** As long as a name may be, with nowhere to break. */
export const longName = (start: string): string => start.padEnd(64, "_north_wing");

const RADIO = { name: "", cut: false, conditions: { rateKbps: 100, delayMs: 100, loss: 0.1, down: false } };
const DEMO: DemoState = {
  links: ["good", "weak", "deep", "fade", "blackout", "two-weak"].map((name) => ({
    name,
    description: "A radio deep inside a building",
  })),
  link: 2,
  radios: [RADIO],
  lastCut: null,
  stop: null,
  paused: false,
  history: {
    spanMs: 30_000,
    capacity: 2,
    agesMs: [
      { emberlink: 200, tcp: 400 },
      { emberlink: 220, tcp: 3000 },
    ],
  },
  touring: true,
  tcp: { compress: true, sendBufferBytes: 16_384 },
};

const ROW = {
  atMs: 900_000,
  robot: "rover",
  text: longName("gas"),
  detail: "ppm 40",
  tone: "bad",
  repeats: 2,
  lastAtMs: 901_000,
} as const;
const LOG = { rows: [ROW], start: 0, total: 1, earlierAtMs: null, laterAtMs: null, omitted: 0 };
const REPLAY: ReplayState = {
  ...{ file: `${longName("run")}.mcap`, startedAtMs: 1_790_000_000_000, durationMs: 2_000_000, closed: true },
  ...{ playing: false, speed: 1, speeds: [0.25, 0.5, 1, 2, 4, 16], alertsAtMs: [ROW.atMs], dropouts: [] },
  outages: [[300_000, 400_000]],
  closes: [[1_500_000, 1_600_000]],
  command: { robot: "rover", text: 'drive {"forward":0.5,"turn":-0.25}', outcome: "delivered", tone: "good" },
  holder: { robot: "rover", user: longName("ana") },
  logs: { alerts: LOG, events: LOG, commands: LOG, audit: LOG },
};

export interface ScriptedPage extends ScriptedConsole {
  readonly controls: BackendControls;
  /** Emits the robot's status, with these streams. */
  status(changes?: Partial<StatusEvent>, streams?: readonly string[]): void;
  /** Gives each stream of the last status a thermal picture of this size. */
  show(width: number, height: number): void;
  /** Emits an event of the robot that has only just happened. */
  emit(event: object): void;
  alert(name: string, data?: unknown): void;
  setDemo(changes: Partial<DemoState>): void;
}

export async function startScriptedPage(mode: Mode, robot = "rover"): Promise<ScriptedPage> {
  const controls: BackendControls = {
    commands: () => [{ name: "drive", budgetMs: 300, deadmanMs: 1000, stream: null }],
    ...{ command: vi.fn(), stop: vi.fn(), release: vi.fn(), acknowledge: vi.fn(), setStream: vi.fn() },
  };
  let demo = DEMO;
  const scripted = await startScriptedConsole(
    mode === "live" ? {} : { mode: { name: mode, state: () => (mode === "demo" ? demo : REPLAY), act: () => {} } },
    mode === "replay" ? undefined : controls,
  );
  const { backend, time } = scripted;
  let names: readonly string[] = [];
  let alerts = 0;
  const emit = (event: object): void =>
    backend.event({ robot, monotonicMs: time.nowMs, ageMs: 0, ageMaxMs: 0, ...event } as LinkEvent);
  const page: ScriptedPage = {
    ...{ ...scripted, controls, emit },
    status(changes = {}, streams = ["camera"]) {
      names = streams;
      const [stream] = statusOf(robot, 0).streams;
      backend.event(
        statusOf(robot, time.nowMs, { streams: streams.map((name) => ({ ...stream!, name })), ...changes }),
      );
    },
    show(width, height) {
      const values = Uint16Array.from({ length: width * height }, (_, i) => celsius(20 + (i % width) + i / width));
      const frame = { width, height, pixelFormat: "gray16le", data: new Uint8Array(values.buffer) } as const;
      for (const stream of [...names, "tcp"])
        backend.picture({ ...pictureOf(frame, time.nowMs, [90, 120, 100]), robot, stream });
    },
    alert: (name, data = null) =>
      emit({ type: "alert", id: `${++alerts}`, name, data, raisedAt: new Date().toISOString() }),
    setDemo(changes) {
      demo = { ...demo, ...changes };
    },
  };
  page.status();
  page.show(80, 60);
  return page;
}

/** All that takes room in the page, at its longest: a stop, alerts, paths, streams, telemetry and another robot. */
export function crowd(page: ScriptedPage): void {
  const stop = { id: "a", confirmed: true, vehicle: "ignored" } as const;
  const paths = [pathOf(longName("wlan"), "down", { backup: true }), pathOf("lte", "active", { sentBytes: 999e6 })];
  page.status({ stop, lowBandwidth: true, paths }, [longName("front"), "rear", "arm"]);
  page.show(80, 60);
  page.setDemo({ radios: paths.map(({ name }) => ({ ...RADIO, name, cut: true })), touring: false });
  for (let n = 0; n < 120; n++) page.alert(n % 2 ? "gas" : longName("smoke"), { ppm: n, where: longName("room") });
  page.emit({
    type: "telemetry",
    name: longName("pose"),
    value: { [longName("latitude")]: -51.47781234, id: 9007199254740991 },
  });
  page.emit({ type: "miss", name: longName("detect"), budgetMs: 250, stage: "work", atMs: page.time.nowMs });
}
