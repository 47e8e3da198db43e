import type { Frame } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { drain } from "../drain.js";
import { formatSize, requireUnscaled } from "../options.js";
import { pause } from "../pause.js";
import { Retries } from "../retry.js";
import type { FrameSink, Source } from "../source.js";
import { type FfmpegJob, inputName, losesRtspOverTcp, mayScaleSixteenBits, unscaled } from "./command.js";
import { deviceTrouble } from "./device.js";
import { FfmpegProcess } from "./process.js";
import { Y4mParser } from "./y4m.js";

/** Twice the longest that a Lepton's shutter freezes the picture. */
const HUNG_SECONDS = 6;
/** A first frame waits for a connection and then for a keyframe, which some cameras send every ten seconds. */
const FIRST_FRAME_SECONDS = 15;
const DEVICE_CHECK_MS = 500;

type Ending =
  | { readonly kind: "needs_unscaled" }
  | { readonly kind: "failed"; readonly delivered: boolean; readonly reason: string };

/** A live camera, whose ffmpeg is started again whenever it ends or hangs. It rejects if the options do not suit it. */
export function cameraSource(job: FfmpegJob): Source {
  let versionReported = false;
  return {
    async run(sink, signal) {
      let current = job;
      let retries = new Retries();
      let everDelivered = false;
      const noteFrame = (): void => {
        everDelivered = true;
        retries.noteProgress();
        if (versionReported || !losesRtspOverTcp(job)) return;
        versionReported = true;
        sink.warn(
          `${inputName(job.input)} is read over UDP if it offers that, so a lost packet can smear the picture. ` +
            "Install ffmpeg 5.0 or later, which can use TCP and still keep the password out of the list of processes.",
        );
      };
      while (!signal.aborted) {
        // Whatever is wrong with a camera that has come back is news.
        if (job.input.kind === "device" && (await waitForDevice(job.input.path, sink, signal))) retries = new Retries();
        if (signal.aborted) return;
        const ending = await capture(current, job, sink, noteFrame, signal);
        if (signal.aborted) return;
        if (ending.kind === "needs_unscaled") {
          current = unscaled(job);
          continue;
        }
        const warning = describeFailure(job, ending.delivered, ending.reason);
        // The tries that fail after the picture was lost are all one outage.
        const sameOutage = everDelivered && !ending.delivered && retries.reported;
        if (!sameOutage && retries.noteFailure(warning)) sink.warn(warning);
        await retries.wait(signal);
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
    await pause(DEVICE_CHECK_MS, signal);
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
async function capture(
  current: FfmpegJob,
  job: FfmpegJob,
  sink: FrameSink,
  onFrame: () => void,
  signal: AbortSignal,
): Promise<Ending> {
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
    onFrame();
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
