import { TIMELINE_STEP_MS } from "../measure/score.js";
import type { SenderName } from "../senders/sender.js";
import type { Result } from "./results-file.js";
import { titleOf } from "./tables.js";

/** From Okabe and Ito's palette, which colour-blind readers can tell apart. */
const COLOURS: Readonly<Record<SenderName, string>> = {
  defaults: "#d55e00",
  "raw-classic": "#e69f00",
  tcp: "#0072b2",
  udp: "#56b4e9",
  h264: "#009e73",
};
const CAPACITY_STYLE = 'stroke="#555" stroke-dasharray="4 3"';

const WIDTH = 880;
const HEIGHT = 500;
const LEFT = 60;
const RIGHT = 650;
/** A full strip is 1,260 bytes on the wire. */
const KBPS_PER_RUNG = 10.08;
const AGE_TICKS_MS = [30, 100, 300, 1000, 3000, 10_000, 30_000];

type Point = readonly [atMs: number, value: number];

/** A band of the plot. Its scale is logarithmic and runs from the first tick to the last. */
interface Panel {
  readonly title: string;
  readonly top: number;
  readonly height: number;
  readonly durationMs: number;
  readonly ticks: readonly number[];
  readonly label: (tick: number) => string;
}

/** Picture age over time for each sender on one link, and below it Emberlink's rung against the link's capacity. */
export function plot(results: readonly Result[]): string {
  const { link, source, size, capacity, outages } = results[0]!;
  const durationMs = 1000 * Math.max(...results.map(({ seconds }) => seconds));
  const capacityPoints = capacity.map(({ atMs, rateKbps }): Point => [atMs, rateKbps / KBPS_PER_RUNG]);
  const rungPoints = ({ moves }: Result): Point[] => moves.map(({ atMs, rung }) => [atMs, rung]);
  const agePoints = ({ ageTimelineMs }: Result): Point[] =>
    ageTimelineMs
      .map((ageMs, step): Point => [(step + 1) * TIMELINE_STEP_MS, ageMs])
      .filter(([, ageMs]) => ageMs < Infinity);

  const ages: Panel = {
    title: `Picture age on ${link}: ${source}, ${size}`,
    top: 36,
    height: 250,
    durationMs,
    ticks: AGE_TICKS_MS,
    label: (ms) => (ms < 1000 ? `${ms} ms` : `${ms / 1000} s`),
  };
  const rungs: Panel = {
    title: "Rung, strips a second",
    top: 330,
    height: 130,
    durationMs,
    ticks: powersOfTwoAround([...capacityPoints, ...results.flatMap(rungPoints)].map(([, rung]) => rung)),
    label: String,
  };
  const legend = results.map((result): [string, string] => [titleOf(result), styleOf(result)]);
  if (capacity.length > 0) legend.push(["The link's capacity", CAPACITY_STYLE]);

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" width="${WIDTH}" height="${HEIGHT}"`,
    ` font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222">`,
    `<title>${escapeXml(ages.title)}</title>`,
    // Without a background of its own, the text would vanish on a dark page.
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    ...[ages, rungs].flatMap((panel) => [...shade(panel, outages), ...axes(panel)]),
    ...timeLabels(rungs),
    line(rungs, stairs(capacityPoints, durationMs), CAPACITY_STYLE),
    ...results
      .toReversed()
      .flatMap((result) => [
        line(ages, agePoints(result), styleOf(result)),
        line(rungs, stairs(rungPoints(result), 1000 * result.seconds), styleOf(result)),
      ]),
    ...legend.flatMap(([name, style], place) => [
      `<path d="M${RIGHT + 16} ${ages.top + 8 + 22 * place}h22" ${style}/>`,
      text(RIGHT + 44, ages.top + 12 + 22 * place, name),
    ]),
    "</svg>\n",
  ]
    .filter((element) => element !== "")
    .join("\n");
}

function styleOf({ sender }: Result): string {
  return `stroke="${COLOURS[sender]}" stroke-width="${sender === "defaults" ? 2.2 : 1.4}"`;
}

/** At most about six, so that their labels do not touch. */
function powersOfTwoAround(values: readonly number[]): number[] {
  const lowest = Math.floor(Math.log2(Math.min(4, ...values.filter((value) => value > 0))));
  const span = Math.ceil(Math.log2(Math.max(16, ...values))) - lowest;
  const stride = Math.ceil(span / 5);
  return Array.from({ length: Math.ceil(span / stride) + 1 }, (_, tick) => 2 ** (lowest + tick * stride));
}

function xOf({ durationMs }: Panel, atMs: number): number {
  return round(LEFT + (RIGHT - LEFT) * Math.min(1, atMs / durationMs));
}

/** A value off the scale runs along the panel's edge. */
function yOf({ top, height, ticks }: Panel, value: number): number {
  const share = Math.log(value / ticks[0]!) / Math.log(ticks.at(-1)! / ticks[0]!);
  return round(top + height * (1 - Math.min(1, Math.max(0, share))));
}

function axes(panel: Panel): string[] {
  return [
    text(LEFT, panel.top - 14, panel.title, 'font-size="14" font-weight="bold"'),
    ...panel.ticks.flatMap((tick) => [
      `<path d="M${LEFT} ${yOf(panel, tick)}H${RIGHT}" stroke="#ddd"/>`,
      text(LEFT - 8, yOf(panel, tick) + 4, panel.label(tick), 'text-anchor="end"'),
    ]),
  ];
}

function timeLabels(panel: Panel): string[] {
  const everyS = 5 * Math.ceil(panel.durationMs / 60_000);
  return Array.from({ length: Math.floor(panel.durationMs / 1000 / everyS) + 1 }, (_, tick) =>
    text(xOf(panel, 1000 * tick * everyS), panel.top + panel.height + 22, `${tick * everyS} s`, 'text-anchor="middle"'),
  );
}

function shade(panel: Panel, outages: Result["outages"]): string[] {
  return outages.map(({ atMs, forMs }) => {
    const [from, to] = [xOf(panel, atMs), xOf(panel, atMs + forMs)];
    return `<path d="M${from} ${panel.top}H${to}v${panel.height}H${from}z" fill="#eee"/>`;
  });
}

/** Holds each value until the next. */
function stairs(points: readonly Point[], endMs: number): Point[] {
  return points.flatMap(([atMs, value], place): Point[] => [
    [atMs, value],
    [points[place + 1]?.[0] ?? endMs, value],
  ]);
}

function line(panel: Panel, points: readonly Point[], style: string): string {
  const shown = points.filter((_, place) => (points[place - 1]?.[0] ?? 0) < panel.durationMs);
  if (shown.length === 0) return "";
  const corners = shown.map(([atMs, value]) => `${xOf(panel, atMs)},${yOf(panel, value)}`);
  return `<polyline points="${corners.join(" ")}" fill="none" stroke-linejoin="round" ${style}/>`;
}

function text(x: number, y: number, words: string, attributes = ""): string {
  return `<text x="${x}" y="${round(y)}" ${attributes}>${escapeXml(words)}</text>`;
}

function escapeXml(words: string): string {
  return words.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function round(coordinate: number): number {
  return Math.round(10 * coordinate) / 10;
}
