import type { Sender } from "@emberlink/api";
import type { Display } from "./display.js";
import { changeLogger, describeLink } from "./link-state.js";
import { styled } from "./style.js";
import { printable } from "./text.js";

export function showSender(sender: Sender, to: string, display: Display): void {
  const logChanges = changeLogger(display);
  sender.on("warning", ({ message }) => display.log(message));
  sender.on("status", (status) => {
    logChanges(status, to);
    display.refresh();
  });
  display.show(() => {
    const status = sender.status();
    const link = styled(status.link === "up" ? "good" : "bad", `link ${status.link}`);
    const camera = styled(status.camera === "stalled" ? "bad" : "dim", `camera ${status.camera}`);
    return [
      `${styled("bold", printable(to))}  ${link}  ${camera}  ${status.pendingAlerts} alerts pending`,
      describeLink(status),
    ];
  });
  display.log(`calling ${to}`);
}
