import type { Frame } from "@emberlink/codec";
import { EmberlinkError } from "@emberlink/protocol";
import { DEFAULT_FPS, requireUnscaled } from "../options.js";
import { pacedSource } from "../paced.js";
import type { Source } from "../source.js";
import { type FfmpegJob, inputName, mayScaleSixteenBits, unscaled } from "./command.js";
import { FfmpegProcess } from "./process.js";
import { Y4mParser } from "./y4m.js";

interface TimedFrame {
  readonly frame: Frame;
  readonly fps: number | undefined;
}

/**
 * Plays a video file. The pace is kept here, and ffmpeg waits on its full pipe. Unless the file repeats anyway, a run
 * that follows a failure goes on from there, so that no frame is shown again as new.
 */
export function recordingSource(job: FfmpegJob): Source {
  let failedAt = 0;
  return {
    async run(sink, signal) {
      const frames = decodeRepeatedly(job, signal);
      let decoded = 0;
      const next = async (): Promise<TimedFrame | undefined> => {
        const { value } = await frames.next();
        decoded += 1;
        return value;
      };
      try {
        let first = await next();
        while (first && decoded <= failedAt) first = await next();
        const frameAt = async (index: number): Promise<Frame | undefined> =>
          (index === 0 ? first : await next())?.frame;
        if (first) await pacedSource(frameAt, job.options.fps ?? first.fps ?? DEFAULT_FPS).run(sink, signal);
        failedAt = 0;
      } catch (error) {
        if (!job.options.loop) failedAt = Math.max(failedAt, decoded);
        throw error;
      } finally {
        await frames.return(undefined);
      }
    },
  };
}

/** ffmpeg repeats a file without a gap, but only one that it can seek in. Others are repeated by a new ffmpeg. */
async function* decodeRepeatedly(job: FfmpegJob, signal: AbortSignal): AsyncGenerator<TimedFrame, undefined> {
  let current = job;
  for (let again = true; again && !signal.aborted; ) {
    again = job.options.loop === true;
    for await (const timed of decode(current, signal)) {
      if (mayScaleSixteenBits(current, timed.frame.pixelFormat)) {
        current = unscaled(job);
        again = true;
        break;
      }
      if (current !== job) requireUnscaled(inputName(job.input), timed.frame, job.options.size);
      yield timed;
    }
  }
}

async function* decode(job: FfmpegJob, signal: AbortSignal): AsyncGenerator<TimedFrame> {
  const name = inputName(job.input);
  const parser = new Y4mParser(name);
  const ffmpeg = new FfmpegProcess(job);
  const stop = (): void => void ffmpeg.stop();
  signal.addEventListener("abort", stop);
  try {
    let decoded = false;
    for await (const chunk of ffmpeg.output) {
      for (const frame of parser.push(chunk)) {
        decoded = true;
        yield { frame, fps: parser.header?.fps };
      }
    }
    const succeeded = await ffmpeg.succeeded();
    if (decoded && (succeeded || job.options.loop)) return;
    throw new EmberlinkError(
      "source_failed",
      decoded
        ? `ffmpeg stopped partway through ${name}: ${ffmpeg.complaint ?? "it was killed"}. Check that the file plays.`
        : `ffmpeg cannot play ${name}: ${ffmpeg.complaint ?? "it holds no frames"}. Check that it is a whole video, ` +
            "or if it holds raw frames, give both --size and --pixel-format.",
    );
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    signal.removeEventListener("abort", stop);
    await ffmpeg.stop();
  }
}
