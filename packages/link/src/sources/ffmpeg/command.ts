import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { EmberlinkError } from "@emberlink/protocol";
import { formatSize, type SourceOptions } from "../options.js";
import type { Address } from "./address.js";
import { concatArguments, concatScript, type DemuxerOptions } from "./concat-script.js";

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
  /** Of ffmpeg's version. A build that states none is taken for the newest. */
  readonly major: number;
}

const VERSION_TIMEOUT_MS = 10_000;
/** The first ffmpeg whose concat scripts have the `option` directive. */
const FIRST_WITH_SCRIPT_OPTIONS = 5;

/** Checks that there is an ffmpeg to run. */
export function planJob(input: FfmpegInput, options: SourceOptions): FfmpegJob {
  const { error, stdout } = spawnSync("ffmpeg", ["-version"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "ignore"],
    timeout: VERSION_TIMEOUT_MS,
  });
  if (error) throw cannotRun(input, error);
  const old = /^ffmpeg version n?(?:[1-4]\.|5\.0)/.test(stdout);
  const major = Number(/^ffmpeg version n?(\d+)\./.exec(stdout)?.[1] ?? Number.POSITIVE_INFINITY);
  return { input, options, timingFlag: old ? "-vsync" : "-fps_mode", major };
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

export function ffmpegArguments(job: FfmpegJob): string[] {
  const { input, options, timingFlag } = job;
  // A recording keeps its own time if ffmpeg fills its gaps with repeats. A camera's gaps must show.
  const ownTime = (input.kind === "file" || input.kind === "download") && options.fps === undefined;
  return [
    ...["-nostdin", "-hide_banner", "-loglevel", "error"],
    ...inputArguments(job),
    ...["-an", "-sn", "-dn", "-vf", filters(input, options), timingFlag, ownTime ? "cfr" : "passthrough"],
    // 16-bit gray is an extension of the format, allowed by -strict -1.
    ...["-threads", "1", "-strict", "-1", "-flush_packets", "1", "-f", "yuv4mpegpipe", "pipe:1"],
  ];
}

/** What to write to ffmpeg's standard input, if anything. */
export function ffmpegScript(job: FfmpegJob): string | undefined {
  const address = hiddenAddress(job);
  return address && concatScript(address.url, job.major < FIRST_WITH_SCRIPT_OPTIONS ? {} : demuxerOptions(job.input));
}

/** The arguments by which another process can tell which camera an ffmpeg reads, though its URL is hidden. */
export function cameraLabel({ name }: Address): [flag: string, value: string] {
  return ["-metadata", `comment=${name}`];
}

/** Whether RTSP is left to run over UDP, as the price of hiding a password from an old ffmpeg's arguments. */
export function losesRtspOverTcp(job: FfmpegJob): boolean {
  return job.major < FIRST_WITH_SCRIPT_OPTIONS && hiddenAddress(job)?.scheme === "rtsp";
}

/** The address, if it goes in a script. An old ffmpeg reads less well from one, so there it takes a likely secret. */
function hiddenAddress({ input, major }: FfmpegJob): Address | undefined {
  if (!("address" in input)) return undefined;
  return major >= FIRST_WITH_SCRIPT_OPTIONS || input.address.hasCredentials ? input.address : undefined;
}

/** With its defaults, ffmpeg studies a stream for five seconds and then plays those seconds. */
const NO_PROBE: DemuxerOptions = { probesize: "32", analyzeduration: "0" };
/** A stream that does not describe itself first, such as MPEG-TS, needs some study. What was studied is dropped. */
const BRIEF_PROBE: DemuxerOptions = { analyzeduration: "500000", fflags: "nobuffer" };
const LOW_DELAY = ["-flags", "low_delay", "-threads", "1"];

function demuxerOptions(input: FfmpegInput): DemuxerOptions {
  if (input.kind !== "stream") return {};
  // Over UDP, one packet lost smears the picture until the next keyframe.
  return input.address.scheme.startsWith("rtsp") ? { ...NO_PROBE, rtsp_transport: "tcp" } : BRIEF_PROBE;
}

function asFlags(options: DemuxerOptions): string[] {
  return Object.entries(options).flatMap(([name, value]) => [`-${name}`, value]);
}

function inputArguments(job: FfmpegJob): string[] {
  const { input } = job;
  const { size, fps, pixelFormat, loop } = job.options;
  const repeat = loop ? ["-stream_loop", "-1"] : [];
  switch (input.kind) {
    case "file":
      // The prefix keeps a name such as "12:30.mp4" from being taken for a protocol.
      return [...repeat, "-i", `file:${resolve(input.path)}`];
    case "device":
      return [
        ...asFlags(NO_PROBE),
        ...LOW_DELAY,
        ...["-f", "v4l2"],
        ...(pixelFormat === "gray16le" ? ["-input_format", pixelFormat] : []),
        ...(size ? ["-video_size", formatSize(size)] : []),
        ...(fps ? ["-framerate", String(fps)] : []),
        ...["-i", resolve(input.path)],
      ];
    case "download":
    case "stream": {
      const live = input.kind === "stream";
      const pace = live ? LOW_DELAY : repeat;
      if (!hiddenAddress(job)) return [...pace, ...asFlags(demuxerOptions(input)), "-i", input.address.url];
      // The script's own demuxer has studied a live stream, and to study it again would only delay it. An old
      // ffmpeg studies it at length, and takes from here the flag to drop what it studied.
      const probe = job.major < FIRST_WITH_SCRIPT_OPTIONS ? { ...NO_PROBE, fflags: "nobuffer" } : NO_PROBE;
      return [...pace, ...asFlags(live ? probe : {}), ...concatArguments(input.address), ...cameraLabel(input.address)];
    }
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
