import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import { formatSize, type SourceOptions } from "../options.js";
import type { Address } from "./address.js";

export type FfmpegInput =
  | { readonly kind: "file" | "device"; readonly path: string }
  /** A recording on a web server plays like a file; a stream is live. */
  | { readonly kind: "download" | "stream"; readonly address: Address };

/** What to ask of the user's ffmpeg. */
export interface FfmpegJob {
  readonly input: FfmpegInput;
  readonly options: SourceOptions;
  /** ffmpeg 5.1 renamed this flag. */
  readonly timingFlag: "-fps_mode" | "-vsync";
}

const VERSION_TIMEOUT_MS = 10_000;

/** Checks that there is an ffmpeg to run. */
export function planJob(input: FfmpegInput, options: SourceOptions): FfmpegJob {
  const { error, stdout } = spawnSync("ffmpeg", ["-version"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: VERSION_TIMEOUT_MS,
  });
  if (error) throw cannotRun(input, error);
  const old = /^ffmpeg version n?(?:[1-4]\.|5\.0)/.test(stdout);
  return { input, options, timingFlag: old ? "-vsync" : "-fps_mode" };
}

export function inputName(input: FfmpegInput): string {
  return "path" in input ? input.path : input.address.name;
}

function cannotRun(input: FfmpegInput, error: NodeJS.ErrnoException): EmberlinkError {
  const reason = error.code === "ENOENT" ? "is not on the PATH" : `does not run (${error.code})`;
  return new EmberlinkError(
    "source_failed",
    `Reading ${inputName(input)} needs ffmpeg, which ${reason}. ` +
      'Install it, as with "sudo apt install ffmpeg" or "brew install ffmpeg".',
    { cause: error },
  );
}

export function ffmpegArguments({ input, options, timingFlag }: FfmpegJob): string[] {
  // A recording keeps its own time if ffmpeg fills its gaps with repeats. A camera's gaps must show.
  const ownTime = (input.kind === "file" || input.kind === "download") && options.fps === undefined;
  return [
    ...["-nostdin", "-hide_banner", "-loglevel", "error"],
    ...inputArguments(input, options),
    ...["-an", "-sn", "-dn", "-vf", filters(input, options), timingFlag, ownTime ? "cfr" : "passthrough"],
    // 16-bit gray is an extension of the format, allowed by -strict -1.
    ...["-threads", "1", "-strict", "-1", "-flush_packets", "1", "-f", "yuv4mpegpipe", "pipe:1"],
  ];
}

/** With its defaults, ffmpeg studies a stream for five seconds and then plays those seconds. */
const NO_PROBE = ["-probesize", "32", "-analyzeduration", "0"];
/** A stream that does not describe itself first, such as MPEG-TS, needs some study. What was studied is dropped. */
const BRIEF_PROBE = ["-analyzeduration", "500000", "-fflags", "nobuffer"];
const LOW_DELAY = ["-flags", "low_delay", "-threads", "1"];

function inputArguments(input: FfmpegInput, { size, fps, pixelFormat, loop }: SourceOptions): string[] {
  const repeat = loop ? ["-stream_loop", "-1"] : [];
  switch (input.kind) {
    case "file":
      // The prefix keeps a name such as "12:30.mp4" from being taken for a protocol.
      return [...repeat, "-i", `file:${resolve(input.path)}`];
    case "download":
      return [...repeat, "-i", input.address.url];
    case "device":
      return [
        ...NO_PROBE,
        ...LOW_DELAY,
        ...["-f", "v4l2"],
        ...(pixelFormat === "gray16le" ? ["-input_format", pixelFormat] : []),
        ...(size ? ["-video_size", formatSize(size)] : []),
        ...(fps ? ["-framerate", String(fps)] : []),
        ...["-i", resolve(input.path)],
      ];
    case "stream":
      if (!input.address.scheme.startsWith("rtsp")) return [...BRIEF_PROBE, ...LOW_DELAY, "-i", input.address.url];
      // Over UDP, one packet lost smears the picture until the next keyframe.
      return [...NO_PROBE, ...LOW_DELAY, "-rtsp_transport", "tcp", "-i", input.address.url];
  }
}

function filters(input: FfmpegInput, { size, pixelFormat }: SourceOptions): string {
  // Given a choice, ffmpeg takes the format that loses least. YUV4MPEG2 has no RGB, so colour is always yuv420p.
  const formats = pixelFormat === undefined ? "yuv420p|gray|gray16le" : pixelFormat.replace("rgb24", "yuv420p");
  const scale = size && input.kind !== "device" ? `scale=${size.width}:${size.height}:flags=area,` : "";
  return `${scale}format=${formats}`;
}

/** Whether frames of this job are 16-bit values that may have been scaled, and must be read afresh without. */
export function mayScaleSixteenBits({ input, options }: FfmpegJob, delivered: SourceOptions["pixelFormat"]): boolean {
  return delivered === "gray16le" && options.size !== undefined && input.kind !== "device";
}

export function unscaled(job: FfmpegJob): FfmpegJob {
  return { ...job, options: { ...job.options, size: undefined } };
}
