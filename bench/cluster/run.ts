// One run of the cluster's benchmark: start, warm up, measure, and then use the page.

import { setPriority } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "playwright-core";
import { clockMs, sleepUntil } from "../clock.js";
import { cpuMsOf, megabytesOf } from "../programs.js";
import type { Teardown } from "../teardown.js";
import { consumeAlerts } from "./alert-consumer.js";
import { startBrokers } from "./brokers.js";
import { FleetPage, pidsOf, type Smoothness } from "./fleet-page.js";
import { type RobotsTally, spawnRobotHost } from "./robot-host.js";
import { startSite } from "./site.js";

/** A new connection costs more than an idle one, so robots that all started at once would swamp a small host. */
const STARTS_PER_S = 16;
/** An alert that has not come this long after the last was raised counts as lost. */
const DRAIN_MS = 15_000;
/** Garbage makes memory a sawtooth, so each period keeps the peak of many readings. */
const MEMORY_PERIODS = 5;
const MEMORY_READING_MS = 1000;
const SEARCHES = 5;
const PAGE_MS = 60_000;
/** Timing the frames makes the browser draw 60 a second, which the page itself does not, so it is done for this long. */
const FRAMES_MS = 10_000;
const BELOW_ROBOTS = 5;

export interface Plan {
  readonly robots: number;
  readonly receivers: number;
  readonly values: number;
  readonly alerts: number;
  readonly warmUp: number;
  readonly seconds: number;
}

export interface PageFigures extends Smoothness {
  readonly listedMs: number;
  /** These two are of the time for which the page was only watched. */
  readonly browserCores: number;
  readonly latenciesMs: readonly number[];
  readonly searchesMs: readonly number[];
  readonly stopAllMs: number;
  /** For each robot that was given the stop, the time from the click until then. */
  readonly stoppedMs: readonly number[];
  /** How many more robots read as lost while the stop was given. */
  readonly lostRobots: number;
}

export interface Figures {
  /** These two are of the alerts that were raised while measuring. The counts cover the warm-up too. */
  readonly latenciesMs: readonly number[];
  readonly publishedMs: readonly number[];
  readonly alerts: Readonly<Record<"raised" | "lost" | "doubled" | "notAcknowledged", number>>;
  /** How many read as lost at either end, at any time before Stop all. */
  readonly lostRobots: number;
  /** Each kind of process, summed. */
  readonly cores: Readonly<Record<"receivers" | "brokers" | "senders" | "consumer", number>>;
  /** The peak resident megabytes of each process in each period. */
  readonly megabytes: Readonly<Record<"receivers" | "brokers", readonly (readonly number[])[]>>;
  readonly page: PageFigures | undefined;
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Returns a function that gives the cores that the processes have used since this call. */
function meterCores(pids: readonly number[]): () => number {
  const [startMs, startCpuMs] = [clockMs(), sum(pids.map(cpuMsOf))];
  return () => (sum(pids.map(cpuMsOf)) - startCpuMs) / (clockMs() - startMs);
}

async function watchMemory(pids: readonly number[], durationMs: number): Promise<number[][]> {
  const startMs = clockMs();
  const peaks = pids.map(() => Array<number>(MEMORY_PERIODS).fill(0));
  for (let period = 0; period < MEMORY_PERIODS; period++) {
    const endMs = startMs + ((period + 1) * durationMs) / MEMORY_PERIODS;
    do {
      await sleepUntil(Math.min(endMs, clockMs() + MEMORY_READING_MS));
      for (const [i, pid] of pids.entries())
        peaks[i]![period] = Math.max(peaks[i]![period]!, megabytesOf(pid, "VmRSS"));
    } while (clockMs() < endMs);
  }
  return peaks;
}

/** With a browser, the page has a period of its own after the measurement, since it shares the processors. */
export async function runCluster(plan: Plan, browser: Browser | undefined, teardown: Teardown): Promise<Figures> {
  const { robots, receivers } = plan;
  const names = Array.from({ length: robots }, (_, i) => `robot-${String(i).padStart(5, "0")}`);
  const page = browser && (await FleetPage.create(browser, robots));
  const host = spawnRobotHost(teardown);
  // Real robots have processors of their own, so all that starts from here on gives way to theirs.
  setPriority(BELOW_ROBOTS);
  const brokers = await startBrokers(teardown);
  console.error(`Starting ${robots} robots.`);
  const sites = await Promise.all(
    Array.from({ length: receivers }, (_, site) => {
      const own = names.filter((_, i) => i % receivers === site);
      return startSite(`site-${site}`, own, brokers.urls, teardown);
    }),
  );
  const load = { valuesPerS: plan.values, alertsPerS: plan.alerts, startIntervalMs: 1000 / STARTS_PER_S };
  await host.start({ sites: sites.map(({ address, keyFolder }) => ({ address, keyFolder })), ...load });
  const consumed = await consumeAlerts(brokers.client, teardown);
  console.error(`Warming up for ${plan.warmUp} s, and then measuring for ${plan.seconds} s.`);
  await sleep(1000 * plan.warmUp);

  const receiverPids = sites.map(({ pid }) => pid);
  const meters = {
    receivers: meterCores(receiverPids),
    brokers: meterCores(brokers.pids),
    senders: meterCores([host.pid]),
    consumer: meterCores([process.pid]),
  };
  const startMs = clockMs();
  const peaks = await watchMemory([...receiverPids, ...brokers.pids], 1000 * plan.seconds);
  const endMs = clockMs();
  const cores = Object.fromEntries(Object.entries(meters).map(([kind, read]) => [kind, read()])) as Figures["cores"];

  const listedMs = await page?.open(sites[0]!.consoleUrl);
  const meterBrowser = meterCores(browser ? await pidsOf(browser) : []);
  if (page) await sleep(PAGE_MS);
  const [browserCores, pageEndMs] = [meterBrowser(), clockMs()];
  const smoothness = await page?.timeFrames(FRAMES_MS);
  const searchesMs: number[] = [];
  for (let i = 0; page && i < SEARCHES; i++) searchesMs.push(await page.search(names.at(-1 - (i % robots))!));
  const countLostRobots = ({ lost }: RobotsTally): number =>
    new Set([...lost, ...sites.flatMap((site) => [...site.lost])]).size;
  const lostRobots = countLostRobots(await host.tally("keep raising"));
  const clickedAtMs = clockMs();
  const stopAllMs = await page?.stopAll();

  const { raised } = await host.tally("end alerts");
  const countLost = (): number => raised.filter((id) => !consumed.alerts.has(id)).length;
  for (const drainedAtMs = clockMs() + DRAIN_MS; countLost() > 0 && clockMs() < drainedAtMs; ) await sleep(250);
  const tally = await host.tally("end alerts");
  const alerts = [...consumed.alerts.values()];
  const between = (fromMs: number, toMs: number): typeof alerts =>
    alerts.filter(({ raisedAtMs }) => raisedAtMs >= fromMs && raisedAtMs <= toMs);
  const measured = between(startMs, endMs);
  const open = { browserCores, latenciesMs: between(endMs, pageEndMs).map(({ latencyMs }) => latencyMs) };
  const stop = {
    stopAllMs: stopAllMs!,
    stoppedMs: tally.stoppedAtMs.map((atMs) => atMs - clickedAtMs),
    lostRobots: countLostRobots(tally) - lostRobots,
  };
  return {
    latenciesMs: measured.map(({ latencyMs }) => latencyMs),
    publishedMs: measured.map(({ publishedMs }) => publishedMs),
    alerts: {
      raised: raised.length,
      lost: countLost(),
      doubled: alerts.filter(({ copies }) => copies > 1).length,
      notAcknowledged: consumed.failedAcknowledgements,
    },
    lostRobots,
    cores,
    megabytes: { receivers: peaks.slice(0, receivers), brokers: peaks.slice(receivers) },
    page: smoothness && { listedMs: listedMs!, searchesMs, ...open, ...stop, ...smoothness },
  };
}
