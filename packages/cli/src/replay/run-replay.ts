import { basename } from "node:path";
import { Recording } from "@emberlink/adapters/mcap";
import { consoleTransportSettings, recvCommandSettings } from "@emberlink/config";
import { indexRecording, Player, replayMode } from "@emberlink/console/replay";
import { EmberlinkError } from "@emberlink/protocol";
import * as z from "zod/mini";
import { openConsole } from "../console/open-console.js";
import { checkFlags } from "../flags.js";
import { fileFaults } from "../inspect/file-faults.js";
import { readingProgress } from "../inspect/reading-progress.js";
import { aborted, onInterrupt } from "../lifecycle/signals.js";
import { printable } from "../terminal/text.js";

/** The port is never the live console's, so that a page left open on that cannot turn into a replay. */
const DEFAULT_ADDRESS = { host: "127.0.0.1", port: 0 } as const;

const replaySettings = z.extend(consoleTransportSettings, { console: recvCommandSettings.shape.console });

export async function runReplay(path: string, flags: object): Promise<void> {
  const settings = checkFlags(replaySettings, flags);
  const listen = settings.console || DEFAULT_ADDRESS;
  const log = (message: string): void => void process.stderr.write(`${printable(message)}\n`);
  const progress = readingProgress(path);
  const recording = new Recording(path, progress.ofScan);
  try {
    const index = indexRecording(recording, progress.ofEvents);
    progress.clear();
    const { opening, closed } = recording;
    if (!opening || index.durationMs === 0) throw new EmberlinkError("bad_input", `${path} holds nothing to play`);
    for (const fault of fileFaults(recording)) log(`${path}: ${fault}`);

    const failure = new AbortController();
    const player = new Player(recording, index, (error) => failure.abort(error), log);
    const about = { file: basename(path), startedAtMs: opening.startedAt.getTime(), closed };
    const interrupted = onInterrupt();
    const mode = replayMode(player, index, about);
    const server = await openConsole({ backend: player, mode, listen, settings }, log);
    await Promise.race([aborted(interrupted), aborted(failure.signal)]);
    await server.close();
    failure.signal.throwIfAborted();
  } finally {
    recording.close();
  }
}
