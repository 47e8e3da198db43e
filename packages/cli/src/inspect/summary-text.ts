import { CLOSE_REASONS } from "@emberlink/console/close-reasons";
import { type Cell, table } from "../terminal/table.js";
import { byteCount, counted, figure, printable } from "../terminal/text.js";
import { auditSections } from "./audit-sections.js";
import { clock } from "./clock-text.js";
import { fileFaults } from "./file-faults.js";
import type { IntervalStats } from "./interval-stats.js";
import type { RobotSummary } from "./robot-summarizer.js";
import type { Summary } from "./summarizer.js";

const MAX_TIMELINE_LINES = 40;

export function summaryText(summary: Summary, path: string): string {
  const section = (title: string, headings: string[], rowsOf: (robot: RobotSummary) => Cell[][]): string => {
    const rows = summary.robots.flatMap((robot) => rowsOf(robot).map((row) => [robot.robot, ...row]));
    return rows.length === 0 ? `${title}: none` : `${title}\n${table(["robot", ...headings], rows)}`;
  };
  const intervals = (sum: IntervalStats["sum"]): Cell[] => [sum.count, sum.totalMs / 1000, sum.longestMs / 1000];
  const intervalHeadings = ["count", "total, s", "longest, s"];
  const pathRows = ({ paths }: RobotSummary): Cell[][] =>
    paths.map(({ name, backup, sentBytes, receivedBytes, down }) => [
      backup ? `${name} (backup)` : name,
      sentBytes / 1e6,
      receivedBytes / 1e6,
      ...intervals(down),
    ]);

  return [
    headline(summary, path),
    section("Picture age", ["stream", "pictures", "p50, ms", "p95, ms", "p99, ms", "max, ms"], ({ streams }) =>
      streams.map(({ name, pictures, pictureAgeMs: { p50, p95, p99, max } }) => [name, pictures, p50, p95, p99, max]),
    ),
    section("Outages", intervalHeadings, ({ outages }) => (outages.count > 0 ? [intervals(outages)] : [])),
    ...(summary.robots.some((robot) => closeRows(robot).length > 0)
      ? [section("Outages that began with a close", ["reason", ...intervalHeadings], closeRows)]
      : []),
    ...(summary.robots.some(({ paths }) => paths.length > 0)
      ? [section("Paths", ["name", "sent, MB", "received, MB", "times down", "down, s", "longest, s"], pathRows)]
      : []),
    section("Alerts", ["name", "count", "restored", "first", "last", "slowest, ms"], ({ alerts }) =>
      alerts.map((row) => [
        row.name,
        row.count,
        row.restored,
        clock(row.firstAtMs),
        clock(row.lastAtMs),
        row.ageMs.max,
      ]),
    ),
    section("Stalls", ["kind", "name", ...intervalHeadings], ({ stalls }) =>
      stalls.map((row) => [row.kind, row.name, ...intervals(row)]),
    ),
    section("Missed budgets", ["of", "name", "count", "stages"], ({ misses }) =>
      misses.map(({ of, name, count, stages }) => [of, name, count, listed(stages)]),
    ),
    section("Commands", ["name", "count", "outcomes", "refused for"], ({ commands }) =>
      commands.map(({ name, count, outcomes, refusals }) => [name, count, listed(outcomes), listed(refusals)]),
    ),
    section("Failsafes", ["name", "count", "reasons"], ({ failsafes }) =>
      failsafes.map(({ name, count, reasons }) => [name, count, listed(reasons)]),
    ),
    section("Telemetry", ["names", "samples", "backfill"], ({ telemetry }) => {
      const sum = (key: "samples" | "backfill"): number => telemetry.reduce((total, row) => total + row[key], 0);
      return telemetry.length > 0 ? [[telemetry.length, sum("samples"), sum("backfill")]] : [];
    }),
    ...(summary.robots.some(({ topics }) => topics.length > 0)
      ? [section("Topics", ["name", "schema", "values", "size, kB", "age p50, ms", "p95, ms", "max, ms"], topicRows)]
      : []),
    ...auditSections(summary),
    timelineText(summary),
  ].join("\n\n");
}

/** Returns a sentence for each reason why the summary is incomplete. */
export function caveats(summary: Summary): string[] {
  const { skipped, omitted } = summary;
  return [
    ...fileFaults(summary),
    skipped.pictures + skipped.events > 0 &&
      `The recorder fell behind, and left out ${counted(skipped.pictures, "picture")} and ${counted(skipped.events, "event")}.`,
    skipped.audit !== undefined &&
      `The audit log lacks ${counted(skipped.audit, "event")} of those, so who had control may be wrong.`,
    skipped.topics > 0 && `The recorder left out ${counted(skipped.topics, "value")} of topics.`,
    omitted.events > 0 && `${figure(omitted.events)} events are of further names than the tables hold.`,
  ].filter((sentence) => sentence !== false);
}

function headline(summary: Summary, path: string): string {
  const { startedAt, durationMs, bytes, robots } = summary;
  const span = startedAt === null ? "nothing recorded" : `${clock(durationMs)} from ${startedAt}`;
  const absent = robots.filter(({ connected }) => !connected).map(({ robot }) => robot);
  const present = robots.length - absent.length;
  return [
    `${path}: ${span}, ${counted(present, "robot")}, ${byteCount(bytes)}`,
    ...(absent.length > 0 ? [`Never connected: ${absent.join(", ")}`] : []),
    ...caveats(summary),
  ]
    .map(printable)
    .join("\n");
}

function topicRows({ topics }: RobotSummary): Cell[][] {
  return topics.map(({ name, encoding, schemaName, count, bytes, ageMs: { p50, p95, max } }) => [
    name,
    schemaName ?? encoding,
    count,
    bytes / 1e3,
    p50,
    p95,
    max,
  ]);
}

function closeRows({ outages }: RobotSummary): Cell[][] {
  return Object.entries(CLOSE_REASONS).flatMap(([reason, text]) => {
    const seconds = outages.list.filter((each) => each.closeReason === reason).map((each) => each.durationMs / 1000);
    return seconds.length > 0 ? [[text, seconds.length, seconds.reduce((a, b) => a + b), Math.max(...seconds)]] : [];
  });
}

function timelineText({ timeline, omitted }: Summary): string {
  if (timeline.length === 0) return "Timeline: empty";
  const rows = timeline
    .slice(0, MAX_TIMELINE_LINES)
    .map(({ atMs, robot, text, count }) => [
      clock(atMs),
      robot ?? "",
      count > 1 ? `${text}, and ${count - 1} more` : text,
    ]);
  const more = timeline.length - rows.length + omitted.timeline;
  return `Timeline\n${table(["time", "robot", "event"], rows)}${more > 0 ? `\n${figure(more)} more; see --json` : ""}`;
}

function listed(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .sort(([, a], [, b]) => b - a)
    .map(([key, count]) => `${figure(count)} ${key}`)
    .join(", ");
}
