import { stat } from "node:fs/promises";
import { Recording } from "@emberlink/adapters/mcap";
import { surveyStream, writeVideo } from "@emberlink/console/export";
import { prepareStagedWrite } from "@emberlink/link";
import { formatSize } from "@emberlink/media";
import { EmberlinkError } from "@emberlink/protocol";
import { nameReplaceFlag, usageError } from "../flags.js";
import { clock } from "../inspect/clock-text.js";
import { fileFaults } from "../inspect/file-faults.js";
import { readingProgress } from "../inspect/reading-progress.js";
import { onInterrupt, outliveTerminal } from "../lifecycle/signals.js";
import { Progress } from "../terminal/progress.js";
import { byteCount, choices, printable } from "../terminal/text.js";
import { chooseStreams, type StreamFlags } from "./choose-stream.js";
import { parseRange, type RangeFlags, withinRun } from "./time-range.js";

interface ExportFlags extends StreamFlags, RangeFlags {
  readonly video: string;
  readonly showTime?: boolean;
  readonly showAge?: boolean;
  readonly replace?: boolean;
}

export async function runExport(path: string, flags: ExportFlags): Promise<void> {
  const { video, showTime = false, showAge = false, replace = false } = flags;
  if (await isSameFile(path, video)) throw usageError(`${video} is the recording itself; give --video another name`);
  if (!/\.mp4$/i.test(video)) throw usageError(`the video is an MP4 file, so its name must end in .mp4; got ${video}`);
  const write = await prepareStagedWrite(video, replace).catch(nameReplaceFlag);

  const reading = readingProgress(path);
  let progress: Pick<Progress, "clear"> = reading;
  const log = (message: string): void => {
    progress.clear();
    process.stderr.write(`${printable(message)}\n`);
  };
  const recording = new Recording(path, reading.ofScan);
  try {
    for (const fault of fileFaults(recording)) log(`${path}: ${fault}`);
    const streams = chooseStreams(recording, flags);
    const stream = streams[0]!;
    const { startedAt } = recording.opening!;
    const wanted = parseRange(flags, startedAt);
    const { durationMs, size } = surveyStream(recording, stream, wanted, reading.ofEvents);
    if (durationMs === 0) throw new EmberlinkError("bad_input", `${path} holds nothing to export`);
    const range = withinRun(wanted, startedAt, durationMs);
    if (flags.to !== undefined && clock(wanted.toMs) !== clock(range.toMs)) log("--to is past the run's end.");
    log(`Exporting ${stream.stream} of ${stream.robot}, from ${clock(range.fromMs)} to ${clock(range.toMs)}`);
    if (streams.length > 1)
      log(
        `That is its first stream. For another, give --stream ${choices(streams.slice(1).map((each) => each.stream))}.`,
      );

    const writing = new Progress(`writing ${video}`);
    progress = writing;
    outliveTerminal();
    const signal = onInterrupt();
    const host = { signal, warn: log, onProgress: (share: number) => writing.show(share) };
    await write((staged) => writeVideo(staged, { recording, stream, range, size, showTime, showAge }, host)).catch(
      (error: unknown) => {
        if (signal.aborted) throw new EmberlinkError("closed", `stopped; ${video} was not written`);
        nameReplaceFlag(error);
      },
    );
    const { size: bytes } = await stat(video);
    log(`Wrote ${video}: ${clock(range.toMs - range.fromMs)}, ${formatSize(size)}, ${byteCount(bytes)}`);
  } finally {
    progress.clear();
    recording.close();
  }
}

async function isSameFile(...paths: [string, string]): Promise<boolean> {
  const [a, b] = await Promise.all(paths.map((path) => stat(path, { bigint: true }).catch(() => undefined)));
  return a !== undefined && a.dev === b?.dev && a.ino === b.ino;
}
