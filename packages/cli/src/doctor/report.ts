import { DEFAULT_STREAM } from "@emberlink/protocol";
import { type Style, styled } from "../terminal/style.js";
import { counted, printable } from "../terminal/text.js";
import type { Check } from "./checks/check.js";

const STYLES: Readonly<Record<Check["status"], Style>> = { ok: "good", warn: "fair", fail: "bad", skip: "dim" };
const WIDTH = { status: 6, check: 12 } as const;

export function checkLines({ check, status, robot, path, receiver, stream, finding, remedy }: Check): string {
  const route = path && receiver ? `${path} to ${receiver}` : (path ?? receiver);
  const subject = robot ?? route ?? (stream === DEFAULT_STREAM ? undefined : stream);
  const word = (status === "fail" ? "FAIL" : status).padEnd(WIDTH.status);
  const head = `${styled(STYLES[status], word, process.stdout)}${check.replace("_", " ").padEnd(WIDTH.check)}`;
  const line = `${head}${printable(subject === undefined ? finding : `${subject}: ${finding}`)}\n`;
  return remedy === undefined ? line : `${line}${" ".repeat(WIDTH.status + WIDTH.check)}Remedy: ${printable(remedy)}\n`;
}

export function summary(checks: readonly Check[]): string {
  const [failed, warned] = ["fail", "warn"].map((wanted) => checks.filter(({ status }) => status === wanted).length);
  const warnings = warned ? `, with ${counted(warned, "warning")}` : "";
  return `\n${failed ? `${counted(failed, "check")} failed` : "Nothing failed"}${warnings}.\n`;
}
