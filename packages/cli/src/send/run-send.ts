import { type SocketServer, serveRobotSocket } from "@emberlink/adapters/json-socket";
import { type MetricsServer, serveSenderMetrics } from "@emberlink/adapters/prometheus";
import { createSender, openSource, readKey, type Sender, type SenderOptions, type SenderStatus } from "@emberlink/api";
import { formatAddress, type Options, robotRules, sendCommandSettings, senderSettings } from "@emberlink/config";
import { stopFileFor } from "@emberlink/link";
import { DEFAULT_STREAM, EmberlinkError } from "@emberlink/protocol";
import { lazyFallback } from "@emberlink/sources";
import { Configuration } from "../lifecycle/configuration.js";
import { keyReloader } from "../lifecycle/key-reload.js";
import { aborted, onInterrupt, outliveTerminal } from "../lifecycle/signals.js";
import { Display } from "../terminal/display.js";
import { closeSuffix } from "../terminal/link-state.js";
import { showSender } from "../terminal/sender-view.js";
import { openOrAwait, requirePresent } from "./awaited-source.js";
import { playAll } from "./play-all.js";
import { type FrameOptions, planStreams, streamError } from "./streams.js";

/** How long to wait for the receiver to have everything: at the end of the input, and when told to stop. */
const FLUSH_MS = { ended: 10_000, stopped: 2000 } as const;

type SendOptions = Omit<SenderOptions, "key" | "streams"> & FrameOptions & { key: string; socket?: string };

export async function runSend({ stream: streamFlags = [], ...flags }: Options): Promise<void> {
  outliveTerminal();
  const configuration = new Configuration("send", flags);
  const { to: receivers, metrics: metricsAddress, socketAccess, stateDir } = configuration.check(sendCommandSettings);
  // The library parses text with the same schema, so it is given what the user wrote.
  const given = configuration.options as unknown as SendOptions;
  const { key, socket } = given;
  const linkOptions = Object.fromEntries(Object.entries(given).filter(([name]) => name in senderSettings.shape));
  const to = receivers?.map(formatAddress).join(" or ") ?? `the relay ${given.relay}`;
  const secret = await readKey(key);
  const plan = planStreams({ ...given, flags }, streamFlags as string[], openOrAwait);
  const { streams, sources, nameSettings } = plan;
  const fallbacks = new Map(
    [...plan.fallbacks].map(([name, { location, main }]) => [name, lazyFallback(location, main, openSource)]),
  );
  const options = { ...linkOptions, streams, key: secret, stopFile: stopFileFor(given) };

  const interrupted = onInterrupt();
  const display = new Display();
  const sender = await createSender(options).catch((error) => {
    throw streamError(DEFAULT_STREAM, error, nameSettings);
  });
  let bridge: SocketServer | undefined;
  let metrics: MetricsServer | undefined;
  const finishing = new AbortController();
  let waitingAlerts: number;
  try {
    // A missing source must not end a robot that has a stop to keep, alerts to deliver or programs to serve.
    const { stop, pendingAlerts } = sender.status();
    if (socket === undefined && given.mavlink === undefined && stop === null && pendingAlerts === 0)
      requirePresent(sources, nameSettings);
    showSender(sender, to, display, nameSettings);
    const target = { setKey: (next: Uint8Array) => sender.setKey(next), loseKey: () => "keeping the previous key" };
    const reloadKeys = keyReloader(key, secret, target, display);
    const reloadable = { keys: Object.keys(robotRules.shape), apply: sender.configure.bind(sender), reloadKeys };
    configuration.follow(reloadable, display, finishing.signal);
    if (metricsAddress) metrics = await serveSenderMetrics(metricsAddress, sender);
    if (metrics) display.log(`metrics at ${metrics.url}`);
    if (socket !== undefined) bridge = await serveRobotSocket(socket, sender, finishing.signal, socketAccess);
    await (sources.size > 0
      ? playAll(sender, sources, display, interrupted, nameSettings, fallbacks)
      : aborted(interrupted));
    if (!interrupted.aborted) {
      finishing.abort();
      await flushAtEnd(sender, to, interrupted);
    }
  } finally {
    const alreadyFlushed = finishing.signal.aborted && !interrupted.aborted;
    finishing.abort();
    // A flush raises any hot-spot alert that was being held back, so that it is counted and waited for.
    await sender.flush({ timeoutMs: 0 });
    if (!alreadyFlushed && sender.status().pendingAlerts > 0) await sender.flush({ timeoutMs: FLUSH_MS.stopped });
    logLosses(sender.status(), display);
    // The sender closes first, so that the socket's clients get the outcomes of their messages and requests.
    await sender.close();
    const { pendingAlerts, stateError } = sender.status();
    waitingAlerts = pendingAlerts;
    const outcome = stateDir === false || stateError ? "may be lost" : "are kept for the next run";
    if (pendingAlerts > 0) display.log(`alerts that were not delivered, and ${outcome}: ${pendingAlerts}`);
    await bridge?.close();
    await metrics?.close();
    await display.close();
  }
  if (waitingAlerts > 0) throw new EmberlinkError("undelivered", `stopped before every alert had reached ${to}`);
}

function logLosses({ pendingMessages, pendingBackfill, unreadMessages }: SenderStatus, display: Display): void {
  const losses = { messages: pendingMessages, "samples for backfill": pendingBackfill };
  for (const [what, count] of Object.entries(losses)) {
    if (count > 0) display.log(`${what} that were not delivered, and are lost: ${count}`);
  }
  if (unreadMessages > 0)
    display.log(`messages that reached the receiver, and that no program there has read: ${unreadMessages}`);
}

async function flushAtEnd(sender: Sender, to: string, interrupted: AbortSignal): Promise<void> {
  if ((await sender.flush({ timeoutMs: FLUSH_MS.ended, signal: interrupted })) || interrupted.aborted) return;
  const status = sender.status();
  const { link, lowBandwidth } = status;
  const slow = lowBandwidth ? "low-bandwidth mode holds them back" : "the link is too slow";
  const reason = link === "up" ? slow : `nobody answers at ${to}${closeSuffix(status)}`;
  throw new EmberlinkError(
    "undelivered",
    `the input has ended, and its last frame, values or alerts were not delivered: ${reason}`,
  );
}
