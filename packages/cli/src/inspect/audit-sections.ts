import { CONTROL_END_TEXTS, isViewerAction } from "@emberlink/adapters/audit";
import { table } from "../terminal/table.js";
import { figure } from "../terminal/text.js";
import type { AuditRow } from "./audit-list.js";
import { clock } from "./clock-text.js";
import type { Summary } from "./summarizer.js";

const MAX_LINES = 100;
/** Of a user's sign-ins, of their sign-outs and of their stops, each. An embedded view alone may sign in all day. */
const MAX_VIEWER_LINES = 5;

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
      endText(endReason, user),
    ]);
  const events = (audit.length > MAX_LINES ? withoutRepeats(audit) : audit)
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

function endText(reason: string | null, user: string | null): string {
  if (reason === null) return user === null ? "" : "not recorded";
  return reason === "damaged" ? "not known: the file is damaged" : (CONTROL_END_TEXTS.get(reason) ?? reason);
}

function withoutRepeats(rows: readonly AuditRow[]): AuditRow[] {
  const counts = new Map<string, number>();
  return rows.filter((row) => {
    const key = JSON.stringify([row.user, row.action]);
    counts.set(key, (counts.get(key) ?? 0) + 1);
    return !isViewerAction(row) || counts.get(key)! <= MAX_VIEWER_LINES;
  });
}

function resultText({ outcome = "delivered", refusal }: AuditRow): string {
  if (refusal !== undefined) return ` (refused: ${refusal})`;
  return outcome === "delivered" ? "" : ` (${outcome})`;
}
