import { once } from "node:events";
import { createSender, openSource, readKey, type Sender, type SenderOptions, type SourceOptions } from "@emberlink/api";
import { type Bridge, senderSettings, serveRobotSocket, sourceSettings } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { Command } from "commander";
import { checkFlags } from "../flags.js";
import { aborted, onInterrupt } from "../interrupt.js";
import { Display } from "../terminal/display.js";
import { showSender } from "../terminal/sender-view.js";

/** How long to wait for the receiver to have everything: at the end of the input, and when told to stop. */
const FLUSH_MS = { ended: 10_000, stopped: 2000 } as const;

type SendFlags = Omit<SenderOptions, "to" | "key"> & SourceOptions & { key: string; source?: string; socket?: string };

export function sendCommand(): Command {
  return new Command("send")
    .description("run the robot's end: send frames, alerts and telemetry")
    .argument("<HOST:PORT>", "the receiver; an IPv6 address goes in brackets")
    .requiredOption("--key <FILE>", "the key file from keygen")
    .option("--name <ROBOT>", "what the receiver calls this robot (default: the host's name)")
    .option("--socket <PATH>", "take alerts and telemetry as JSON lines on this Unix socket")
    .optionsGroup("Frames:")
    .option("--source <SOURCE>", "walkthrough, - for standard input, a file, a folder, /dev/videoN or a URL")
    .option("--size <WxH>", "the size of raw frames, or what to scale images and video to")
    .option("--pixel-format <FORMAT>", "gray, gray16le, rgb24 or yuv420p")
    .option("--fps <N>", "the rate at which a file or folder plays")
    .option("--loop", "repeat a file or folder")
    .option("--source-latency-ms <MS>", "the camera's own delay, which is added to each frame's age")
    .option("--codec <NAME>", "raw or webp (default: whichever suits the source)")
    .optionsGroup("Thermal cameras:")
    .option("--thermal-units <UNITS>", "what 16-bit values are: counts (default) or centikelvin")
    .option("--telemetry-rows <N>", "how many of each frame's last rows are not pixels")
    .option("--alert-above <VALUE>", "raise an alert for any pixel above this: 50C, 122F, 323K or bare counts")
    .optionsGroup("Link:")
    .option("--ladder <NAME>", "the rates to choose from: wide (default) or classic")
    .option("--mtu <BYTES>", "the largest IP packet that the path carries, if that is under 1280")
    .option("--rung <N>", "turn the controller off and keep to N strips a second, for experiments")
    .addHelpText(
      "after",
      `
Examples:
  emberlink send base.example.org:5600 --key robot.key --source walkthrough --alert-above 50C
  emberlink send 192.0.2.7:5600 --key robot.key --source /dev/video0 --socket robot.sock`,
    )
    .action(send);
}

async function send(to: string, flags: SendFlags): Promise<void> {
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
  let ended = false;
  try {
    showSender(sender, to, display);
    if (socket !== undefined) bridge = await serveRobotSocket(socket, sender);
    await Promise.race([
      source ? sender.play(source, { signal: interrupted }) : aborted(interrupted),
      codecFailure(sender),
    ]);
    ended = !interrupted.aborted;
    if (ended && !(await sender.flush({ timeoutMs: FLUSH_MS.ended, signal: interrupted })) && !interrupted.aborted) {
      const { link } = sender.status();
      const reason = link === "up" ? "the link is too slow" : `nobody answers at ${to}`;
      throw new EmberlinkError(
        "undelivered",
        `the input has ended, and its last frame, values or alerts were not delivered: ${reason}`,
      );
    }
  } finally {
    if (!ended && sender.status().pendingAlerts > 0) await sender.flush({ timeoutMs: FLUSH_MS.stopped });
    const { pendingAlerts } = sender.status();
    if (pendingAlerts > 0) display.log(`alerts that were not delivered, and are lost: ${pendingAlerts}`);
    await bridge?.close();
    await sender.close();
    await display.close();
  }
}

async function codecFailure(sender: Sender): Promise<never> {
  const [cause] = (await once(sender, "error")) as [Error];
  throw new EmberlinkError(
    "source_failed",
    `the codec failed: ${cause.message}; reinstall Emberlink, or use --codec raw`,
    { cause },
  );
}
