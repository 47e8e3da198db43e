import type { Frame } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { drain } from "../drain.js";
import { formatSize, requireUnscaled } from "../options.js";
import { pause } from "../pause.js";
import type { FrameSink, Source } from "../source.js";
import { type FfmpegJob, inputName, mayScaleSixteenBits, unscaled } from "./command.js";
import { deviceTrouble } from "./device.js";
import { FfmpegProcess } from "./process.js";
import { Y4mParser } from "./y4m.js";

/** Twice the longest that a Lepton's shutter freezes the picture. */
const HUNG_SECONDS = 6;
/** A first frame waits for a connection and then for a keyframe, which some cameras send every ten seconds. */
const FIRST_FRAME_SECONDS = 15;
const RETRY_MS = 500;
/** A camera that fails the same way again sooner than this has not recovered, and is not reported again. */
const RECOVERED_MS = 10_000;

type Ending =
  | { readonly kind: "needs_unscaled" }
  | { readonly kind: "failed"; readonly delivered: boolean; readonly reason: string };

/** A live camera, whose ffmpeg is started again whenever it ends or hangs. */
export function cameraSource(job: FfmpegJob): Source {
  return {
    async run(sink, signal) {
      let current = job;
      let lastWarning: string | undefined;
      while (!signal.aborted) {
        // Whatever is wrong with a camera that has come back is news.
        if (job.input.kind === "device" && (await waitForDevice(job.input.path, sink, signal))) lastWarning = undefined;
        if (signal.aborted) return;
        const startedMs = performance.now();
        const ending = await capture(current, job, sink, signal);
        if (signal.aborted) return;
        if (ending.kind === "needs_unscaled") {
          current = unscaled(job);
          continue;
        }
        const warning = describeFailure(job, ending.delivered, ending.reason);
        const fresh = warning !== lastWarning || performance.now() - startedMs > RECOVERED_MS;
        if (lastWarning === undefined || (ending.delivered && fresh)) {
          lastWarning = warning;
          sink.warn(warning);
        }
        await pause(RETRY_MS, signal);
      }
    },
  };
}

/** Tells whether it had to wait. No ffmpeg is started meanwhile, which on a small computer would take a whole core. */
async function waitForDevice(path: string, sink: FrameSink, signal: AbortSignal): Promise<boolean> {
  let told: string | undefined;
  for (let trouble = deviceTrouble(path); trouble && !signal.aborted; trouble = deviceTrouble(path)) {
    if (trouble !== told) sink.warn(trouble);
    told = trouble;
    await pause(RETRY_MS, signal);
  }
  return told !== undefined;
}

function describeFailure({ input }: FfmpegJob, delivered: boolean, reason: string): string {
  if (delivered) return `Lost the picture from ${inputName(input)}: ${reason}. Restarting ffmpeg until it is back.`;
  const check =
    input.kind === "device"
      ? "that no other program has it open, and that it offers this --size and --pixel-format"
      : "that the camera is on, and its address and password";
  return `No picture yet from ${inputName(input)}: ${reason}. Still trying; check ${check}.`;
}

/** Runs one ffmpeg for as long as it delivers. `job` is what the user asked for, and `current` what is run. */
async function capture(current: FfmpegJob, job: FfmpegJob, sink: FrameSink, signal: AbortSignal): Promise<Ending> {
  const name = inputName(job.input);
  const ffmpeg = new FfmpegProcess(current);
  let ending: Ending | undefined;
  let delivered = false;
  const end = (how: Ending): void => {
    ending ??= how;
    void ffmpeg.stop();
  };

  // Ticks are counted and no clock is read, so that a stall of this process is not blamed on ffmpeg.
  let silentSeconds = 0;
  const watchdog = setInterval(() => {
    const limit = delivered ? HUNG_SECONDS : FIRST_FRAME_SECONDS;
    if (++silentSeconds > limit) end({ kind: "failed", delivered, reason: `no frame came for ${limit} s` });
  }, 1000);

  const admit = (frame: Frame): boolean => {
    if (mayScaleSixteenBits(current, frame.pixelFormat)) {
      end({ kind: "needs_unscaled" });
      return false;
    }
    if (!delivered) checkSize(job, frame);
    delivered = true;
    silentSeconds = 0;
    return true;
  };
  const admitting: FrameSink = {
    offer: (frame) => admit(frame) && sink.offer(frame),
    skip: (frame) => admit(frame) && sink.skip(frame),
    warn: (message) => sink.warn(message),
  };
  try {
    await drain({ name, stream: ffmpeg.output, parser: new Y4mParser(name) }, admitting, signal);
  } finally {
    clearInterval(watchdog);
    await ffmpeg.stop();
  }

  const { complaint } = ffmpeg;
  if (complaint?.includes("Protocol not found")) {
    throw new EmberlinkError("bad_option", `ffmpeg does not know the protocol of ${name}. See "ffmpeg -protocols".`);
  }
  // Once frames have come, the first complaint is of joining the stream between keyframes, and is not the cause.
  return ending ?? { kind: "failed", delivered, reason: (delivered ? undefined : complaint) ?? "ffmpeg ended" };
}

/** A V4L2 driver answers a size that it lacks with another, in which the telemetry rows would be elsewhere. */
function checkSize({ input, options: { size } }: FfmpegJob, frame: Frame): void {
  if (!size || (size.width === frame.width && size.height === frame.height)) return;
  if (input.kind !== "device") requireUnscaled(inputName(input), frame, size);
  throw new EmberlinkError(
    "bad_option",
    `${inputName(input)} does not offer --size ${formatSize(size)}. The nearest that it has is ${formatSize(frame)}.`,
  );
}
