import { type SocketServer, serveEventSocket } from "@emberlink/adapters/json-socket";
import { isStandardOutput } from "@emberlink/adapters/output";
import { type MetricsServer, serveReceiverMetrics } from "@emberlink/adapters/prometheus";
import { createReceiver, type Receiver, type ReceiverOptions, readKey } from "@emberlink/api";
import { type Options, recvCommandSettings } from "@emberlink/config";
import { RELAY_ADVICE, stateDirOf, stopFileFor } from "@emberlink/link";
import { usageError } from "../flags.js";
import { Configuration } from "../lifecycle/configuration.js";
import { isFolder, type KeyTarget, keyReloader } from "../lifecycle/key-reload.js";
import { aborted, onInterrupt, outliveTerminal } from "../lifecycle/signals.js";
import { Display } from "../terminal/display.js";
import { logReceiver } from "../terminal/receiver-log.js";
import { showReceiver } from "../terminal/receiver-view.js";
import { checkOutputs } from "./check-outputs.js";
import { KeyFolder } from "./key-folder.js";
import type { OpenNats } from "./open-nats.js";
import { type OpenWebhook, openWebhook } from "./open-webhook.js";
import { openVideoOut, planVideoOut } from "./video-out.js";
import { writeOutputs } from "./write-outputs.js";

/** How long outputs get to take their last events, should their readers be stuck. */
const LAST_WRITES_MS = 500;
/** After this long with no handshake from anyone, the log says what to check. */
const NO_HANDSHAKE_MS = 10_000;

export async function runRecv(flags: Options): Promise<void> {
  outliveTerminal();
  const configuration = new Configuration("recv", flags);
  const settings = configuration.check(recvCommandSettings);
  const { robot, stream, console: consoleAddress, consoleTokenFile: tokenFile } = settings;
  const { framesOut, events, socket } = settings;
  // The library parses addresses itself, so it is given what the user wrote.
  const { listen, relay, mavlink } = configuration.options as ReceiverOptions;
  const folder = isFolder(settings.key) ? new KeyFolder(settings.key) : undefined;
  const key = folder ? undefined : await readKey(settings.key);
  const options = {
    listen,
    relay,
    key,
    keys: await folder?.read(),
    stateDir: settings.stateDir,
    stopFile: stopFileFor(settings),
    mavlink,
    mavlinkRobot: robot,
  };
  checkOutputs(settings, folder !== undefined);
  const destinations = planVideoOut(settings, folder !== undefined);
  if (isStandardOutput(framesOut) && process.stdout.isTTY) {
    throw usageError("--frames-out - would write raw pixels to the terminal; pipe it to a program such as ffplay");
  }

  const stop = new AbortController();
  onInterrupt().addEventListener("abort", () => stop.abort());
  // Events on the terminal would be torn by a live view.
  const display = new Display({ plain: isStandardOutput(events) && process.stdout.isTTY });
  // The file is made before the port is opened, so that nothing arrives unrecorded.
  const recorder =
    settings.record === undefined
      ? undefined
      : await (await import("@emberlink/adapters/mcap")).createRecorder(settings.record);
  const receiver = await createReceiver(options).catch(async (error: unknown) => {
    await recorder?.close();
    throw error;
  });
  // A stop or an alert may arrive while the outputs are still being opened.
  logReceiver(receiver, display, folder !== undefined);
  recorder?.follow(receiver);
  for (const topic of settings.subscribe ?? []) receiver.subscribe(undefined, topic, { signal: stop.signal });
  if (recorder) display.log(`recording to ${recorder.path}`);
  let written: Promise<unknown> | undefined;
  let bridge: SocketServer | undefined;
  let metrics: MetricsServer | undefined;
  let page: { readonly url: string; close(): Promise<void> } | undefined;
  let foxglove: { close(): Promise<void> } | undefined;
  let video: { close(): Promise<void> } | undefined;
  let webhook: OpenWebhook | undefined;
  let nats: OpenNats | undefined;

  try {
    webhook = openWebhook(receiver, settings, display);
    if (settings.nats)
      nats = (await import("./open-nats.js")).openNats(receiver, { ...settings, nats: settings.nats }, display);
    if (destinations.length > 0) video = await openVideoOut(receiver, destinations, settings, display);
    if (settings.metrics)
      metrics = await serveReceiverMetrics(
        settings.metrics,
        receiver,
        recorder,
        webhook?.forwarder,
        nats?.cluster.events,
      );
    if (metrics) display.log(`metrics at ${metrics.url}`);
    if (consoleAddress) {
      const { openConsole, receiverBackend } = await import("../console/open-console.js");
      const access = { tokenFile, stateDir: stateDirOf(settings.stateDir), embedOrigins: settings.consoleEmbedOrigins };
      page = await openConsole(
        {
          backend: receiverBackend(receiver, nats?.cluster),
          listen: consoleAddress,
          settings,
          ...access,
          sharedUsers: nats?.users,
        },
        display.log,
      );
      display.pin(`console at ${page.url}`);
      nats?.cluster.announceConsole(page.url.replace(/#.*/, ""));
    }
    if (settings.foxglove) {
      const { serveFoxglove } = await import("@emberlink/adapters/foxglove");
      const origins = settings.foxgloveOrigins;
      foxglove = await serveFoxglove(receiver, { listen: settings.foxglove, origins, log: display.log });
    }
    if (socket !== undefined) bridge = await serveEventSocket(socket, receiver, settings.socketAccess);
    written = writeOutputs(receiver, settings, display, stop);
    showReceiver(receiver, display, { fleet: folder !== undefined, robot, stream });
    const reloadKeys =
      folder?.follow(receiver, display) ?? keyReloader(settings.key, key!, soleKeyOf(receiver), display);
    if (listen !== undefined) display.log(`listening on ${receiver.address}`);
    if (relay !== undefined) display.log(`waiting at the relay ${relay}`);
    else adviseIfNoHandshake(receiver, display, stop.signal);
    configuration.follow({ reloadKeys }, display, stop.signal);
    await aborted(stop.signal);
    if (stop.signal.reason.name !== "AbortError") throw stop.signal.reason;
  } finally {
    stop.abort();
    await video?.close();
    await page?.close();
    await foxglove?.close();
    nats?.cluster.leave();
    await receiver.close();
    await Promise.all([webhook?.close(), nats?.close()]);
    await Promise.race([written, aborted(AbortSignal.timeout(LAST_WRITES_MS))]);
    const fault = await recorder?.close();
    if (recorder && fault !== undefined) display.log(`${recorder.path} is incomplete: ${fault}`);
    await bridge?.close();
    await metrics?.close();
    await display.close();
  }
}

/** Removing the key file revokes the key, as it does in a fleet's folder. */
function soleKeyOf(receiver: Receiver): KeyTarget {
  return {
    setKey: (key) => receiver.setKey(key),
    loseKey() {
      receiver.setKey(null);
      return "the key is revoked, and no robot can connect until that is mended";
    },
  };
}

function adviseIfNoHandshake(receiver: Receiver, display: Display, stopped: AbortSignal): void {
  const timer = setTimeout(() => {
    const checks = `check that "emberlink send" runs on the robot and can reach this UDP port`;
    display.log(`no robot has connected yet; ${checks}; ${RELAY_ADVICE}`);
  }, NO_HANDSHAKE_MS).unref();
  stopped.addEventListener("abort", () => clearTimeout(timer));
  receiver.on("status", ({ link, stranger, otherVersion }) => {
    if (link === "up" || stranger !== null || otherVersion !== null) clearTimeout(timer);
  });
}
