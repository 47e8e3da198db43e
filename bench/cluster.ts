// Measures a fleet on several receivers that NATS joins. docs/benchmarks/components.md has the method.

import { EmberlinkError, MAX_ROBOTS } from "@emberlink/protocol";
import { percentile } from "@emberlink/sim";
import { launchBrowser } from "../packages/console/src/testing/launch-browser.js";
import { ACKNOWLEDGE_AFTER_MS } from "./cluster/alert-consumer.js";
import { type Figures, type PageFigures, type Plan, runCluster } from "./cluster/run.js";
import { numberFrom, runCommand, wholeFrom } from "./command-line.js";
import { componentCommand, reportComponent } from "./component.js";
import { builtCli, requireProgram } from "./programs.js";
import type { Table } from "./report/tables.js";
import { withTeardown } from "./teardown.js";

/** `growth` compares a process's peak memory in the last period with the higher of the first two. */
const BOUNDS = { alertMs: 250, growth: 1.1, listedMs: 5000, frameGapMs: 100, searchMs: 1000, stopAllMs: 5000 } as const;
/** A console's plots take five minutes to fill. */
const WARM_UP_S = 330;

interface Flags extends Plan {
  readonly page: boolean;
  readonly write?: boolean;
}

function spread(valuesMs: readonly number[]): string {
  return `${[0.5, 0.95, 1].map((share) => Math.round(percentile(valuesMs, share))).join(" / ")} ms`;
}

function alertTable({ latenciesMs, publishedMs, alerts, lostRobots }: Figures): Table {
  return [
    ["Alerts", "Measured"],
    [`From \`alert()\` to a consumer, p50 / p95 / worst of ${latenciesMs.length}`, spread(latenciesMs)],
    ["The part until the receiver has published it", spread(publishedMs)],
    [`Lost / doubled, of ${alerts.raised} in the whole run`, `${alerts.lost} / ${alerts.doubled}`],
    ["Acknowledgements that failed", `${alerts.notAcknowledged}`],
    ["Robots that read as lost at either end, before any stop", `${lostRobots}`],
  ];
}

function cpuTable({ cores }: Figures, robots: number): Table {
  const row = (title: string, used: number): string[] => [
    title,
    used.toFixed(2),
    `${((100 * used) / robots).toFixed(3)}%`,
  ];
  return [
    ["CPU", "Cores", "Of one core, for each robot"],
    row("Receivers", cores.receivers),
    row("Brokers", cores.brokers),
    row("Senders", cores.senders),
    row("Consumer", cores.consumer),
  ];
}

function memoryTable({ megabytes: { receivers, brokers } }: Figures, seconds: number): Table {
  const rows = (kind: string, processes: typeof receivers): string[][] =>
    processes.map((peaks, i) => [`${kind} ${i + 1}`, ...peaks.map((peak) => peak.toFixed(0))]);
  const ends = receivers[0]!.map((_, i, { length }) => `To ${Math.round(((i + 1) * seconds) / length)} s`);
  return [["Peak resident memory, MB", ...ends], ...rows("Receiver", receivers), ...rows("Broker", brokers)];
}

function pageTable(page: PageFigures): Table {
  const { listedMs, gapsMs, longTasksMs, searchesMs, stopAllMs, stoppedMs, lostRobots } = page;
  const longestMs = Math.round(Math.max(0, ...longTasksMs));
  return [
    ["The fleet page", "Measured"],
    ["From loading until all robots are listed", `${Math.round(listedMs)} ms`],
    ["Cores that Chromium takes", page.browserCores.toFixed(2)],
    [`Alerts meanwhile, p50 / p95 / worst of ${page.latenciesMs.length}`, spread(page.latenciesMs)],
    ["Between frames, p50 / p95 / worst", spread(gapsMs)],
    ["Tasks of over 50 ms, and the longest", `${longTasksMs.length}, ${longestMs} ms`],
    ["From a search to its result, p50 / p95 / worst", spread(searchesMs)],
    [`From Stop all until a robot has it, p50 / p95 / worst of ${stoppedMs.length}`, spread(stoppedMs)],
    ["From Stop all until the page has every confirmation", `${Math.round(stopAllMs)} ms`],
    ["Robots that read as lost meanwhile", `${lostRobots}`],
  ];
}

function missedBounds({ latenciesMs, alerts, lostRobots, megabytes, page }: Figures, robots: number): string[] {
  const isFlat = (peaks: readonly number[]): boolean => peaks.at(-1)! <= BOUNDS.growth * Math.max(...peaks.slice(0, 2));
  const held = {
    "alert latency": percentile(latenciesMs, 0.95) < BOUNDS.alertMs,
    "each alert once": alerts.lost + alerts.doubled + alerts.notAcknowledged === 0,
    "no robot lost": lostRobots === 0,
    "receivers' memory": megabytes.receivers.every(isFlat),
    "brokers' memory": megabytes.brokers.every(isFlat),
    ...(page && {
      listing: page.listedMs < BOUNDS.listedMs,
      frames: percentile(page.gapsMs, 0.95) < BOUNDS.frameGapMs,
      search: percentile(page.searchesMs, 1) < BOUNDS.searchMs,
      "Stop all": page.stopAllMs < BOUNDS.stopAllMs && page.stoppedMs.length === robots,
    }),
  };
  return Object.entries(held).flatMap(([bound, holds]) => (holds ? [] : [bound]));
}

async function main(flags: Flags): Promise<void> {
  const { robots, receivers, values, alerts, warmUp, seconds } = flags;
  if (robots < receivers || robots > receivers * MAX_ROBOTS)
    throw new EmberlinkError("bad_option", `each receiver takes from 1 to ${MAX_ROBOTS} of the robots`);
  builtCli();
  if (flags.page) requireProgram("chromium", "chromium");
  const browser = flags.page ? await launchBrowser() : undefined;
  const figures = await withTeardown((teardown) => runCluster(flags, browser, teardown)).finally(() =>
    browser?.close(),
  );
  const missed = missedBounds(figures, robots);
  const method = [
    `${robots} robots on ${receivers} receivers each published telemetry once a second, under ${values} name${values === 1 ? "" : "s"}.`,
    `The fleet raised ${alerts} alerts a second, and each was acknowledged after ${ACKNOWLEDGE_AFTER_MS / 1000} s.`,
    `The run took ${seconds} s, after a warm-up of ${warmUp} s.`,
    missed.length === 0 ? "All bounds hold." : `Bounds missed: ${missed.join(", ")}.`,
  ];
  const tables = [alertTable(figures), cpuTable(figures, robots), memoryTable(figures, seconds)];
  if (figures.page) tables.push(pageTable(figures.page));
  reportComponent("cluster", [...tables, method.join(" ")], flags.write);
  if (missed.length > 0) process.exitCode = 1;
}

const DESCRIPTION =
  "Measures a fleet on several receivers that NATS joins. Needs Linux, nats-server, chromium, a build, and a quiet machine.";

await runCommand(
  componentCommand("cluster", DESCRIPTION)
    .option("--robots <N>", "how many robots there are in all", wholeFrom(1, 10_000), 1000)
    .option("--receivers <N>", "how many receivers share them", wholeFrom(1, 64), 4)
    .option("--values <N>", "the telemetry values that each robot publishes a second", wholeFrom(0, 100), 1)
    .option("--alerts <N>", "the alerts that the whole fleet raises a second", numberFrom(1, 1000), 10)
    .option("--warm-up <SECONDS>", "how long all robots run before measuring", numberFrom(0, 3600), WARM_UP_S)
    .option("--seconds <N>", "how long to measure", numberFrom(5, 3600), 300)
    .option("--no-page", "leave out the browser")
    .action(main),
);
