import { randomBytes } from "node:crypto";
import { createReceiver, createSender, openSource, type SenderOptions } from "@emberlink/api";
import { numberSetting, parseAddress, senderSettings } from "@emberlink/link";
import { KEY_BYTES } from "@emberlink/protocol";
import { loadLinkPreset } from "@emberlink/sim";
import * as z from "zod/mini";
import { checkFlags } from "../flags.js";
import { onInterrupt } from "../interrupt.js";
import { Display } from "../terminal/display.js";
import { showReceiver } from "../terminal/receiver-view.js";
import { printable } from "../terminal/text.js";
import { startEmulatedRadio } from "./emulated-radio.js";
import { Scorecard } from "./scorecard.js";

const ALERT_INTERVAL_MS = 2300;
const FLUSH_MS = 2000;

const demoSettings = z.extend(z.pick(senderSettings, { codec: true, ladder: true }), {
  link: z.string(),
  seconds: numberSetting(1, 3600),
});

/** Both ends, over real UDP on loopback, through the link model. */
export async function runDemo(flags: object): Promise<void> {
  const { link, seconds, ...linkOptions } = checkFlags(demoSettings, flags);
  const preset = loadLinkPreset(link);
  const key = randomBytes(KEY_BYTES);
  const receiver = await createReceiver({ listen: "127.0.0.1:0", key });
  const radio = await startEmulatedRadio(preset, parseAddress(receiver.address)!);
  const options: SenderOptions = { ...linkOptions, to: radio.address, key, name: "demo", alertAbove: "50C" };
  const sender = await createSender(options);

  const display = new Display();
  const scorecard = new Scorecard(receiver);
  const startMs = performance.now();
  display.log(`the walkthrough over ${preset.name} for ${seconds} s. ${preset.description}`);
  showReceiver(receiver, display);
  let alerts = 0;
  const pretendSensor = setInterval(() => sender.alert("gas", { ppm: 400 + 10 * ++alerts }), ALERT_INTERVAL_MS);

  const interrupted = onInterrupt();
  const over = new AbortController();
  const end = setTimeout(() => over.abort(), seconds * 1000);
  await sender.play(openSource("walkthrough"), { signal: AbortSignal.any([interrupted, over.signal]) });
  const ranSeconds = Math.round((performance.now() - startMs) / 1000);
  clearTimeout(end);
  clearInterval(pretendSensor);
  scorecard.stopSampling();
  if (sender.status().pendingAlerts > 0) await sender.flush({ timeoutMs: FLUSH_MS });
  await Promise.all([sender.close(), radio.close(), receiver.close(), display.close()]);

  const heading = `${ranSeconds} s over ${printable(preset.name)}, by the receiver's own figures:`;
  process.stdout.write(`${[heading, ...scorecard.summary(sender.status().pendingAlerts)].join("\n")}\n`);
}
