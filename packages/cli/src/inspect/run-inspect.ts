import { appendFile } from "node:fs/promises";
import { Recording } from "@emberlink/adapters/mcap";
import { codeOf } from "@emberlink/config";
import { prepareStagedWrite } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { usageError } from "../flags.js";
import { onInterrupt } from "../lifecycle/signals.js";
import { ignoreClosedPipe, writeToStdout } from "../terminal/stdout.js";
import { printable } from "../terminal/text.js";
import { type CsvFlags, type CsvTable, csvTable, isDefaultTable } from "./csv-table.js";
import { readingProgress } from "./reading-progress.js";
import { Summarizer, type Summary } from "./summarizer.js";
import { caveats, summaryText } from "./summary-text.js";

const WRITE_LENGTH = 1 << 16;
/** A write comes at least this often, even with no rows, because Ctrl-C is noticed only then. */
const EVENTS_PER_WRITE = 10_000;
/** Without it Excel reads UTF-8 as a local code page. */
const BYTE_ORDER_MARK = "\ufeff";

interface InspectFlags extends CsvFlags {
  readonly json?: boolean;
  readonly csv?: string;
}

type Write = (text: string) => Promise<void>;

export async function runInspect(path: string, { json, csv, ...csvFlags }: InspectFlags): Promise<void> {
  const isDefault = isDefaultTable(csvFlags);
  if (csv === undefined && !isDefault) throw usageError("--name, --robot and --wide apply to the CSV; add --csv FILE");
  if (json && csv === "-")
    throw usageError("--json and --csv - would both write to standard output; give --csv a file");
  const progress = readingProgress(path, isDefault ? 1 : 2);
  const recording = new Recording(path, progress.ofScan);
  try {
    const table = csvTable(recording, csvFlags, progress.ofEvents);
    const onProgress = (share: number): void => progress.ofEvents(isDefault ? share : 1 + share);
    const read = (write?: Write): Promise<Summary> =>
      readSummary(recording, table, write, onProgress).finally(progress.clear);
    if (csv === "-") {
      for (const sentence of caveats(await read(writeToStdout))) process.stderr.write(`${sentence}\n`);
      return;
    }
    const summary = await (csv === undefined ? read() : intoNewFile(csv, read));
    // JSON leaves some of the characters that a terminal obeys as they are.
    const text = json
      ? JSON.stringify(summary, null, 2).split("\n").map(printable).join("\n")
      : summaryText(summary, path);
    await writeToStdout(`${text}\n`);
  } catch (error) {
    progress.clear();
    ignoreClosedPipe(error);
  } finally {
    recording.close();
  }
}

async function readSummary(
  recording: Recording,
  table: CsvTable,
  writeCsv?: Write,
  onProgress?: (share: number) => void,
): Promise<Summary> {
  const summarizer = new Summarizer(recording);
  let [csv, count] = [table.heading, 0];
  for (const event of recording.events(-1, onProgress)) {
    summarizer.add(event);
    if (!writeCsv) continue;
    csv += table.rows(event);
    if (csv.length < WRITE_LENGTH && ++count % EVENTS_PER_WRITE !== 0) continue;
    await writeCsv(csv);
    csv = "";
  }
  await writeCsv?.(csv);
  return summarizer.finish();
}

/** The file gets its name only when it is whole, because part of a table could be taken for all of it. */
async function intoNewFile<Result>(path: string, fill: (write: Write) => Promise<Result>): Promise<Result> {
  let result: Result;
  try {
    const writeWhole = await prepareStagedWrite(path, false);
    const signal = onInterrupt();
    await writeWhole(async (staged) => {
      await appendFile(staged, BYTE_ORDER_MARK);
      result = await fill(async (text) => {
        await appendFile(staged, text);
        if (signal.aborted) throw new EmberlinkError("closed", `stopped; ${path} was not written`);
      });
    });
  } catch (cause) {
    if (codeOf(cause) !== "file_exists") throw cause;
    throw new EmberlinkError("open_failed", `cannot write ${path}: it exists; remove it, or give a new name`, {
      cause,
    });
  }
  return result!;
}
