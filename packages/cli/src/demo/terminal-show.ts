import { openSource } from "@emberlink/api";
import { showReceiver } from "../terminal/receiver-view.js";
import type { Show, Stage } from "./stage.js";

const ALERT_INTERVAL_MS = 2300;

/** The walkthrough as `recv` draws it, with enough alerts to measure their latency. */
export function showInTerminal({ sender, receiver, display }: Stage): Show {
  showReceiver(receiver, display);
  let alerts = 0;
  const pretendSensor = setInterval(() => sender.alert("gas", { ppm: 400 + 10 * ++alerts }), ALERT_INTERVAL_MS);
  return { camera: openSource("walkthrough"), close: () => clearInterval(pretendSensor) };
}
