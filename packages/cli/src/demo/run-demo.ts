import { randomBytes } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createReceiver, type SenderOptions } from "@emberlink/api";
import {
  consoleTransportSettings,
  numberSetting,
  oneOf,
  parseAddress,
  recvCommandSettings,
  senderSettings,
} from "@emberlink/config";
import { DEMO_ROBOT, EmulatedLink } from "@emberlink/console/demo";
import { BUILT_IN_CODECS } from "@emberlink/media";
import { KEY_BYTES } from "@emberlink/protocol";
import { loadLinkPreset } from "@emberlink/sim";
import * as z from "zod/mini";
import { checkFlags, usageError } from "../flags.js";
import { onInterrupt } from "../lifecycle/signals.js";
import { Display } from "../terminal/display.js";
import { printable } from "../terminal/text.js";
import { DemoStats } from "./demo-stats.js";
import { type DemoEnds, type DemoView, showInPage, showInTerminal } from "./views.js";

const FLUSH_MS = 2000;
const TERMINAL_SECONDS = 40;
const MAX_SECONDS = 3600;

const demoSettings = z.extend(z.pick(senderSettings, { ladder: true }), {
  codec: z._default(oneOf(BUILT_IN_CODECS), "ember"),
  link: z.string(),
  seconds: z.optional(numberSetting(1, MAX_SECONDS)),
  terminal: z.optional(z.boolean()),
  console: recvCommandSettings.shape.console,
  ...consoleTransportSettings.shape,
});

/** Runs both ends, over real UDP on loopback, through the link model. */
export async function runDemo(flags: object): Promise<void> {
  const {
    link: linkName,
    console: listen,
    terminal = listen === false,
    seconds: given,
    codec,
    ladder,
    ...settings
  } = checkFlags(demoSettings, flags);
  if (terminal && listen) throw usageError("give --terminal or --console, not both");
  const seconds = given ?? (terminal ? TERMINAL_SECONDS : MAX_SECONDS);
  const preset = loadLinkPreset(linkName);
  const interrupted = onInterrupt();
  const key = randomBytes(KEY_BYTES);
  const receiver = await createReceiver({ listen: "127.0.0.1:0", key, stateDir: false });
  // The page can restart the sender, whose stop and alerts must outlast that.
  const stateDir = !terminal && (await mkdtemp(join(tmpdir(), "emberlink-demo-")));
  const options: Partial<SenderOptions> = {
    codec,
    ladder,
    key,
    name: DEMO_ROBOT,
    stateDir,
    alertAbove: "50C",
    // The page heads a picture with its stream's name.
    ...(!terminal && { streams: { Emberlink: {} } }),
  };
  const display = new Display();
  let link: EmulatedLink | undefined;

  try {
    link = await EmulatedLink.open(preset, parseAddress(receiver.address)!, options);
    const ends = { link, receiver };
    display.log(`the walkthrough over ${preset.name} for ${seconds} s, or until Ctrl-C. ${preset.description}`);
    const view = terminal
      ? showInTerminal(ends, display)
      : await showInPage(ends, display, settings, listen || undefined);
    const summary = await runFor(ends, view, seconds, interrupted);
    await display.close();
    process.stdout.write(`${summary.join("\n")}\n`);
  } finally {
    await Promise.all([link?.close(), receiver.close(), display.close()]);
    if (stateDir) await rm(stateDir, { recursive: true, force: true });
  }
}

/** Returns the lines of the summary. */
async function runFor(ends: DemoEnds, view: DemoView, seconds: number, interrupted: AbortSignal): Promise<string[]> {
  const { link, receiver } = ends;
  const stats = new DemoStats(receiver);
  const links = new Set([link.preset.name]);
  receiver.on("status", () => links.add(link.preset.name));
  const startMs = performance.now();
  const over = new AbortController();
  const end = setTimeout(() => over.abort(), seconds * 1000);
  try {
    await link.play(view.camera, AbortSignal.any([interrupted, over.signal]));
  } finally {
    clearTimeout(end);
    stats.stopSampling();
    await view.close();
  }
  const ranSeconds = Math.round((performance.now() - startMs) / 1000);
  await link.settled();
  const { sender } = link;
  if (sender.status().pendingAlerts > 0) await sender.flush({ timeoutMs: FLUSH_MS });
  const heading = `${ranSeconds} s over ${printable([...links].join(", "))}, by the receiver's own figures:`;
  return [heading, ...stats.summary(sender.status().pendingAlerts)];
}
