import { isEmberlink } from "../senders/sender.js";
import { lossesTo } from "./losses.js";
import { type Result, tableKey } from "./results-file.js";
import { markdownTable, resultsTable, type Table } from "./tables.js";

/** The plots' folder, beside the page. */
export const PLOT_FOLDER = "benchmarks";

const README_PART = /(<!-- benchmarks -->)[\s\S]*?(<!-- \/benchmarks -->)/;
const HEADLINE_LINK = "deep";
const HEADLINE_PLOT_LINK = "blackout";

const INTRODUCTION = `# Benchmarks

\`npm run bench\` writes this page. It measures from outside, between two network namespaces that share one clock;
[The proving ground](proving-ground.md) gives the method and the baselines in full.

- **Age** is that of the oldest quarter of the picture on screen, from 5 s into the run.
- **PSNR** compares what is on screen with the frame that it shows, however old. Lossless counts as 50 dB.
- **Alerts** are timed from the robot's socket to the receiver's event. A lost one counts as "never".
- **Recovery** runs from the end of each outage until the picture is under 1 s old.
- **Age error** is the median of the age that Emberlink reports less the measured one.
- **Beats Emberlink on** names each figure where a baseline is ahead of Emberlink's defaults by more than 2%, 2 ms or 0.2 dB.

On the walkthrough the baselines carry 8 bits a pixel, as \`raw\` does. They are not encrypted. H.264 has the best of four
fixed bitrates for each link. The plots show the greatest age in each 200 ms, with outages in grey. The rung is the last
that the receiver heard of, so its fall during an outage does not show.`;

/** The results of each table, in order. */
export function groupIntoTables(results: readonly Result[]): Result[][] {
  const keys = [...new Set(results.map(tableKey))];
  return keys.map((key) => results.filter((result) => tableKey(result) === key));
}

export function benchmarksPage(results: readonly Result[]): string {
  const machines = distinct(results.map(({ machine }) => machine));
  const sections = groupIntoTables(results).map(section);
  return `${[INTRODUCTION, `Hardware: ${machines.join("; ")}.`, ...sections].join("\n\n")}\n`;
}

function section(results: readonly Result[]): string {
  const first = results[0]!;
  const runs = results.map(({ seconds, seed, shaper, sideBySide }) => {
    const shaped = shaper === "netem" ? "by netem" : "in user space";
    return `${seconds} s with seed ${seed}, shaped ${shaped}, ${sideBySide > 1 ? `${sideBySide} side by side` : "alone"}`;
  });
  return [
    `## ${first.link}: ${first.source}, ${first.size} at ${first.fps} Hz`,
    `${first.linkDescription}. One run a row, of ${distinct(runs).join(", or ")}.`,
    markdownTable(withLosses(results)),
    image(first, PLOT_FOLDER),
  ].join("\n\n");
}

function withLosses(results: readonly Result[]): Table {
  const ours = results.find(({ sender }) => sender === "defaults");
  const table = resultsTable(results);
  if (!ours) return table;
  const losses = results.map(({ sender, figures }) =>
    isEmberlink(sender) ? "" : lossesTo(figures, ours.figures).join(", ") || "nothing",
  );
  return table.map((line, place) => [...line, place === 0 ? "Beats Emberlink on" : losses[place - 1]!]);
}

function image(result: Result, folder: string): string {
  return `![Picture age and rung over time on ${result.link}](${folder}/${tableKey(result)}.svg)`;
}

/** Renews the headline rows and plot between the README's `benchmarks` comments, if it has them. */
export function withHeadline(readme: string, results: readonly Result[]): string {
  const on = (name: string): Result[] =>
    results.filter(({ link, source }) => link === name && source === "walkthrough");
  const rows = on(HEADLINE_LINK);
  if (rows.length === 0) return readme;
  const table = markdownTable(withLosses(rows));
  const picture = image(on(HEADLINE_PLOT_LINK)[0] ?? rows[0]!, `docs/${PLOT_FOLDER}`);
  return readme.replace(README_PART, (_, open, close) => [open, table, picture, close].join("\n\n"));
}

function distinct(texts: readonly string[]): string[] {
  return [...new Set(texts)];
}
