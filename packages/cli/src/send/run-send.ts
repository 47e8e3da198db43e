import { once } from "node:events";
import { createSender, openSource, readKey, type Sender, type SenderOptions, type SourceOptions } from "@emberlink/api";
import { type Bridge, senderSettings, serveRobotSocket, sourceSettings } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { checkFlags } from "../flags.js";
import { aborted, onInterrupt, outliveTerminal } from "../interrupt.js";
import { Display } from "../terminal/display.js";
import { showSender } from "../terminal/sender-view.js";

/** How long to wait for the receiver to have everything: at the end of the input, and when told to stop. */
const FLUSH_MS = { ended: 10_000, stopped: 2000 } as const;

export type SendFlags = Omit<SenderOptions, "to" | "key"> &
  SourceOptions & { key: string; source?: string; socket?: string };

export async function runSend(to: string, flags: SendFlags): Promise<void> {
  outliveTerminal();
  const { key, source: location, socket, size, pixelFormat, fps, loop, telemetryRows, ...linkFlags } = flags;
  const sourceFlags = { size, pixelFormat, fps, loop, telemetryRows };
  const options = { to, key: await readKey(key), ...linkFlags };
  checkFlags(senderSettings, options);
  checkFlags(sourceSettings, sourceFlags);
  if (location === undefined && [...Object.values(sourceFlags), flags.alertAbove].some((flag) => flag !== undefined)) {
    throw new EmberlinkError(
      "bad_option",
      "there are flags about frames, but no --source; for standard input, add --source -",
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
    if (lostAlerts > 0) display.log(`alerts that were not delivered, and are lost: ${lostAlerts}`);
    await bridge?.close();
    await sender.close();
    await display.close();
  }
  if (lostAlerts > 0) throw new EmberlinkError("undelivered", `stopped before every alert had reached ${to}`);
}

async function deliverTheRest(sender: Sender, to: string, interrupted: AbortSignal): Promise<void> {
  if ((await sender.flush({ timeoutMs: FLUSH_MS.ended, signal: interrupted })) || interrupted.aborted) return;
  const reason = sender.status().link === "up" ? "the link is too slow" : `nobody answers at ${to}`;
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
