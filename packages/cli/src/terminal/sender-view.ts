import type { Sender } from "@emberlink/api";
import type { Display } from "./display.js";
import { changeLogger, closeSuffix, describeLink, linkState } from "./link-state.js";
import { describePaths } from "./path-lines.js";
import { styled } from "./style.js";
import { printable } from "./text.js";

export function showSender(
  sender: Sender,
  to: string,
  display: Display,
  reword = (message: string): string => message,
): void {
  const logChanges = changeLogger(display);
  sender.on("warning", ({ message }) => display.log(reword(message)));
  sender.on("stop", ({ id }) => display.log(`STOPPED by the operator (stop ${id})`));
  sender.on("release", ({ stop }) => display.log(`stop ${stop} released`));
  sender.on(
    "failsafe",
    ({ name, reason }) => reason === "timeout" && display.log(`failsafe: no ${name} command in time`),
  );
  sender.on("status", (status) => {
    logChanges(status, status.receiver ?? to);
    display.refresh();
  });
  display.show(() => {
    const status = sender.status();
    const link = styled(status.link === "up" ? "good" : "bad", `link ${linkState(status)}${closeSuffix(status)}`);
    const camera = styled(status.camera === "stalled" ? "bad" : "dim", `camera ${status.camera}`);
    const stopped = status.stop === null ? "" : `  ${styled("bad", "STOPPED")}`;
    const unsaved = status.stateError === null ? "" : `  ${styled("bad", "STATE NOT SAVED")}`;
    return [
      `${styled("bold", printable(status.receiver ?? to))}  ${link}  ${camera}  ${status.pendingAlerts} alerts pending${stopped}${unsaved}`,
      describeLink(status),
      ...describePaths(status),
    ];
  });
  display.log(`connecting to ${to}`);
  const { stop } = sender.status();
  if (stop !== null) display.log(`STOPPED since an earlier run (stop ${stop})`);
}
