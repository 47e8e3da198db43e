import { CONTROL_END_TEXTS } from "@emberlink/adapters/audit";
import { table } from "../terminal/table.js";
import { figure } from "../terminal/text.js";
import type { AuditRow } from "./audit-list.js";
import { clock } from "./clock-text.js";
import type { Summary } from "./summarizer.js";

const MAX_LINES = 100;

/** Returns the sections on who did what. A recording that names nobody has none. */
export function auditSections({ control, audit, omitted }: Summary): string[] {
  const spans = control
    .slice(0, MAX_LINES)
    .map(({ robot, user, fromMs, toMs, drove, drivingMs, endReason }) => [
      robot,
      user ?? "a program",
      clock(fromMs),
      clock(toMs),
      drove ? `for ${(drivingMs / 1000).toFixed(1)} s` : "no",
      endReason === null ? "" : (CONTROL_END_TEXTS.get(endReason) ?? endReason),
    ]);
  const events = audit
    .slice(0, MAX_LINES)
    .map((row) => [
      clock(row.atMs),
      row.time.replace(/T(.*)\.\d+Z$/, " $1"),
      row.robot ?? "",
      row.text + resultText(row),
    ]);
  const section = (title: string, headings: string[], rows: string[][], total: number): string[] => {
    const more = total > rows.length ? `\n${figure(total - rows.length)} more; see --json` : "";
    return rows.length === 0 ? [] : [`${title}\n${table(headings, rows)}${more}`];
  };
  return [
    ...section(
      "Who had control",
      ["robot", "user", "from", "to", "drove", "end"],
      spans,
      control.length + omitted.control,
    ),
    ...section("Audit log", ["time", "UTC", "robot", "event"], events, audit.length + omitted.audit),
  ];
}

function resultText({ outcome = "delivered", refusal }: AuditRow): string {
  if (refusal !== undefined) return ` (refused: ${refusal})`;
  return outcome === "delivered" ? "" : ` (${outcome})`;
}
