import { openSource, type Receiver, type Source } from "@emberlink/api";
import type { ConsoleTransportSettings } from "@emberlink/config";
import { Comparison, type EmulatedLink } from "@emberlink/console/demo";
import type { Address } from "@emberlink/protocol";
import { openConsole } from "../console/open-console.js";
import type { Display } from "../terminal/display.js";
import { logReceiver } from "../terminal/receiver-log.js";
import { showReceiver } from "../terminal/receiver-view.js";
import { openBrowser } from "./open-browser.js";

const ALERT_INTERVAL_MS = 2300;
/** The usual port may belong to a real receiver. */
const FREE_PORT: Address = { host: "127.0.0.1", port: 0 };

export interface DemoEnds {
  readonly link: EmulatedLink;
  readonly receiver: Receiver;
}

/** A way to show the demo, with the camera that goes with it. */
export interface DemoView {
  readonly camera: Source;
  close(): Promise<void> | void;
}

/** Draws the walkthrough as `recv` does, and raises enough alerts to measure their latency. */
export function showInTerminal({ link, receiver }: DemoEnds, display: Display): DemoView {
  logReceiver(receiver, display, false);
  showReceiver(receiver, display);
  let alerts = 0;
  const sensor = setInterval(() => link.sender.alert("gas", { ppm: 400 + 10 * ++alerts }), ALERT_INTERVAL_MS);
  return { camera: openSource("walkthrough"), close: () => clearInterval(sensor) };
}

/** Serves the console, with the demo's panel and TCP's picture beside the robot's. */
export async function showInPage(
  ends: DemoEnds,
  { log }: Display,
  settings: ConsoleTransportSettings,
  listen: Address = FREE_PORT,
): Promise<DemoView> {
  const comparison = new Comparison(ends);
  // Every user can read the browser's command line, so the token must not be one that a real receiver uses.
  const page = await openConsole(
    { backend: comparison.backend, mode: comparison, listen, settings, tokenFile: false },
    log,
  );
  void openBrowser(page.url).then((opened) => {
    if (!opened) log("no browser could be opened: open that address in one, or run the demo with --terminal");
  });
  const close = (): Promise<void> => {
    comparison.close();
    return page.close();
  };
  return { camera: comparison.camera, close };
}
