import { once } from "node:events";
import {
  createSender,
  openSource,
  readKey,
  type Sender,
  type SenderOptions,
  type SenderStatus,
  type SourceOptions,
} from "@emberlink/api";
import { type Bridge, type Options, robotRules, sendCommandSettings, serveRobotSocket } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { Configuration, stopFileFor } from "../configuration.js";
import { checkFlags } from "../flags.js";
import { aborted, onInterrupt, outliveTerminal } from "../interrupt.js";
import { Display } from "../terminal/display.js";
import { showSender } from "../terminal/sender-view.js";

/** How long to wait for the receiver to have everything: at the end of the input, and when told to stop. */
const FLUSH_MS = { ended: 10_000, stopped: 2000 } as const;

type SendOptions = Omit<SenderOptions, "key"> & SourceOptions & { key: string; source?: string; socket?: string };

export async function runSend(flags: Options): Promise<void> {
  outliveTerminal();
  const configuration = new Configuration("send", flags);
  configuration.require("to", "key");
  checkFlags(sendCommandSettings, configuration.options);
  // The library reads text as the schema does, so it is given what the user wrote.
  const given = configuration.options as unknown as SendOptions;
  const { key, source: location, socket, size, pixelFormat, fps, loop, telemetryRows, ...linkOptions } = given;
  const { to } = linkOptions;
  const sourceFlags = { size, pixelFormat, fps, loop, telemetryRows };
  const options = { ...linkOptions, key: await readKey(key), stopFile: stopFileFor(given) };
  if (location === undefined && [...Object.values(sourceFlags), given.alertAbove].some((flag) => flag !== undefined)) {
    throw new EmberlinkError(
      "bad_option",
      "there are settings about frames, but no --source; for standard input, add --source -",
    );
  }
  const source = location === undefined ? undefined : openSource(location, sourceFlags);

  const interrupted = onInterrupt();
  const display = new Display();
  const sender = await createSender(options);
  let bridge: Bridge | undefined;
  const finishing = new AbortController();
  const failed = codecFailure(sender);
  let lostAlerts: number;
  try {
    showSender(sender, to, display);
    configuration.follow({ keys: Object.keys(robotRules.shape), apply: (rules) => sender.configure(rules) }, display);
    if (socket !== undefined) bridge = await serveRobotSocket(socket, sender, finishing.signal);
    await Promise.race([source ? sender.play(source, { signal: interrupted }) : aborted(interrupted), failed]);
    if (!interrupted.aborted) {
      finishing.abort();
      await Promise.race([deliverTheRest(sender, to, interrupted), failed]);
    }
  } finally {
    const hadItsTime = finishing.signal.aborted && !interrupted.aborted;
    finishing.abort();
    if (!hadItsTime && sender.status().pendingAlerts > 0) await sender.flush({ timeoutMs: FLUSH_MS.stopped });
    lostAlerts = sender.status().pendingAlerts;
    logLosses(sender.status(), display);
    await bridge?.close();
    await sender.close();
    await display.close();
  }
  if (lostAlerts > 0) throw new EmberlinkError("undelivered", `stopped before every alert had reached ${to}`);
}

function logLosses({ pendingAlerts, pendingMessages, pendingBackfill }: SenderStatus, display: Display): void {
  const losses = { alerts: pendingAlerts, messages: pendingMessages, "samples for backfill": pendingBackfill };
  for (const [what, count] of Object.entries(losses)) {
    if (count > 0) display.log(`${what} that were not delivered, and are lost: ${count}`);
  }
}

async function deliverTheRest(sender: Sender, to: string, interrupted: AbortSignal): Promise<void> {
  if ((await sender.flush({ timeoutMs: FLUSH_MS.ended, signal: interrupted })) || interrupted.aborted) return;
  const { link, lowBandwidth } = sender.status();
  const slow = lowBandwidth ? "low-bandwidth mode holds them back" : "the link is too slow";
  const reason = link === "up" ? slow : `nobody answers at ${to}`;
  throw new EmberlinkError(
    "undelivered",
    `the input has ended, and its last frame, values or alerts were not delivered: ${reason}`,
  );
}

async function codecFailure(sender: Sender): Promise<never> {
  const [cause] = (await once(sender, "error")) as [Error];
  throw new EmberlinkError(
    "source_failed",
    `the codec failed: ${cause.message}; reinstall Emberlink, or use --codec raw`,
    { cause },
  );
}
