import { spawn } from "node:child_process";
import { once } from "node:events";
import { pipeline } from "node:stream/promises";
import { formatSize, missingFfmpeg, type Size } from "@emberlink/media";
import { EmberlinkError } from "@emberlink/protocol";

export const FRAMES_PER_SECOND = 30;
const MAX_LOG_CHARACTERS = 1000;

export interface Mp4File {
  /** It must be absolute. A file that is there is overwritten. */
  readonly path: string;
  readonly size: Size;
  /** The wall-clock time of its first frame. */
  readonly startsAt: Date;
}

function encoderArguments({ path, size, startsAt }: Mp4File): string[] {
  const fixed = [
    "-nostdin -hide_banner -loglevel error -xerror",
    `-f rawvideo -pixel_format yuv420p -video_size ${formatSize(size)} -framerate ${FRAMES_PER_SECOND} -i pipe:0`,
    // The frames are sRGB's colours through BT.601's matrix. Without tags, a player guesses the matrix from the size.
    // Older versions of ffmpeg take the tags from the flags, and newer ones from the frames.
    "-vf setsar=1,setparams=range=tv:colorspace=smpte170m:color_primaries=bt709:color_trc=bt709",
    "-color_range tv -colorspace smpte170m -color_primaries bt709 -color_trc bt709",
    `-c:v libx264 -preset veryfast -crf 20 -g ${2 * FRAMES_PER_SECOND}`,
    `-metadata creation_time=${startsAt.toISOString()} -movflags +faststart -f mp4 -y`,
  ];
  return [...fixed.flatMap((line) => line.split(" ")), `file:${path}`];
}

/** Encodes `yuv420p` frames with the user's ffmpeg, which has ended when this settles. After a rejection the file is useless. */
export async function encodeMp4(file: Mp4File, frames: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<void> {
  // ffmpeg gets its own session, or it would take a terminal's Ctrl-C for the end of the video.
  const child = spawn("ffmpeg", encoderArguments(file), {
    detached: process.platform !== "win32",
    env: { ...process.env, AV_LOG_FORCE_NOCOLOR: "1" },
    stdio: ["pipe", "ignore", "pipe"],
  });
  await once(child, "spawn").catch((cause: Error) => {
    throw missingFfmpeg("Exporting video", cause);
  });
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    log = (log + text).slice(0, MAX_LOG_CHARACTERS);
  });
  const closed = once(child, "close");
  const kill = (): void => void child.kill("SIGKILL");
  signal.addEventListener("abort", kill);

  let readFailure: { readonly error: unknown } | undefined;
  async function* source(): AsyncGenerator<Uint8Array, void> {
    try {
      yield* frames;
    } catch (error) {
      readFailure = { error };
      kill();
    }
  }
  // ffmpeg's own words say more than a broken pipe does.
  const fed = await pipeline(source, child.stdin, { signal }).then(
    () => true,
    () => false,
  );
  const [code, killedBy] = await closed;
  signal.removeEventListener("abort", kill);
  signal.throwIfAborted();
  if (readFailure) throw readFailure.error;
  if (fed && code === 0 && log === "") return;
  if (/Unknown encoder|Unrecognized option '(preset|crf)'/.test(log))
    throw new EmberlinkError("source_failed", "this ffmpeg lacks the H.264 encoder libx264; install one that has it");
  const cause = log.trim().split("\n")[0] || `it ended with ${killedBy ?? `status ${code}`}`;
  throw new EmberlinkError("open_failed", `ffmpeg could not write the video: ${cause}`);
}
