import { TransferClient } from "@emberlink/adapters/json-socket";
import type { TransferOptions, TransferProgress } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import { onInterrupt } from "../lifecycle/signals.js";
import { Progress, timeLeft } from "../terminal/progress.js";
import { byteCount } from "../terminal/text.js";

const POLL_MS = 100;

export interface TransferFlags {
  readonly socket: string;
  readonly robot?: string;
}

/** Runs a transfer through the socket of `recv`, and shows how it is going until it ends or is interrupted. */
export async function showTransfer<Result>(
  { label, ifStopped }: { label: string; ifStopped: string },
  { socket, robot }: TransferFlags,
  run: (client: TransferClient, options: TransferOptions) => Promise<Result>,
): Promise<Result> {
  const [client, line, signal] = [new TransferClient(socket, robot), new Progress(label), onInterrupt()];
  let latest: TransferProgress | undefined;
  const onProgress = (progress: TransferProgress): void => {
    latest = progress;
  };
  const ticker = setInterval(() => line.say(describeTransfer(latest, client.waitsFor)), POLL_MS);
  try {
    return await run(client, { signal, onProgress });
  } catch (error) {
    if (signal.aborted) throw new EmberlinkError("interrupted", ifStopped);
    if (!(error instanceof EmberlinkError && error.code === "unknown_robot")) throw error;
    const fault = robot === undefined ? "--robot is needed in a fleet" : "--robot names no robot that is known here";
    throw new EmberlinkError(error.code, error.message.replace(/^"robot" [^;]+/, fault));
  } finally {
    clearInterval(ticker);
    line.clear();
  }
}

export function describeTransfer(progress: TransferProgress | undefined, waitsFor: TransferClient["waitsFor"]): string {
  if (!progress) return `waiting for the ${waitsFor ?? "robot"}`;
  const { offset, size, bytesPerS, leftMs } = progress;
  const done = `${size > 0 ? Math.floor((100 * offset) / size) : 100}% of ${byteCount(size)}`;
  if (waitsFor) return `${done}, waiting for the ${waitsFor}`;
  if (offset === size) return `${done}, checking`;
  return bytesPerS === null || leftMs === null ? done : `${done}, ${byteCount(bytesPerS)}/s, ${timeLeft(leftMs)}`;
}
