// Times ember on the pool's threads. It drives the encoder's service itself, because a `ThreadedEncoder` would take
// frames that come back to back for overload, and change the effort.

import { layoutFor } from "@emberlink/media";
import { initialEffort } from "../../packages/media/src/ember/encoder/effort-control.js";
import type { EncodeJob, EncoderReply } from "../../packages/media/src/thread/encoder-service.js";
import { followService, openService } from "../../packages/media/src/thread/pool.js";
import type { Clip } from "../measure/clip.js";
import { orderFor } from "./speed.js";

/** These frames are not timed, since each new thread must first load and optimise its code. */
const WARM_UP_FRAMES = 30;

/** Returns the mean time from a frame's request to its result, at the initial effort. */
export async function timeOnThreads(clip: Clip, kbps: number, threads: number): Promise<number> {
  const helpers = Array.from({ length: threads - 1 }, (_, i) =>
    openService(1 + i, { name: "bands", setup: undefined, load: 0 }),
  );
  const ports = helpers.map(({ port }) => port);
  const encoder = openService(0, { name: "encoder", setup: ports, ports, load: 0 });
  let pending: { payloads: number; resolve(payloads: number): void; reject(error: Error): void };
  followService<EncoderReply>(
    encoder,
    (reply) => {
      if (reply instanceof Uint8Array) pending.payloads += 1;
      else pending.resolve(pending.payloads + reply.encoded.payloads.length);
    },
    (error) => pending.reject(error),
  );
  const encode = (job: EncodeJob): Promise<number> =>
    new Promise((resolve, reject) => {
      pending = { payloads: 0, resolve, reject };
      encoder.port.postMessage(job);
    });

  const data = new Uint8Array(new SharedArrayBuffer(clip.frames[0]!.length));
  const frame = { layout: layoutFor(clip.shape, "ember", "counts"), data };
  const effort = initialEffort(clip.shape);
  let sent = { before: 0, last: 0 };
  let elapsedMs = 0;
  try {
    for (const [index, source] of clip.frames.entries()) {
      data.set(source);
      const startMs = performance.now();
      const last = await encode({ frame, slices: orderFor(clip, kbps, sent), effort, emitsEarly: true });
      if (index >= WARM_UP_FRAMES) elapsedMs += performance.now() - startMs;
      sent = { before: sent.before + sent.last, last };
    }
  } finally {
    await Promise.all([encoder, ...helpers].map((lease) => lease.release()));
  }
  return elapsedMs / (clip.frames.length - WARM_UP_FRAMES);
}

/** Amdahl's law: the share of one thread's time that a second did not divide, and the time that it implies on four. */
export function reckonFourThreads(oneMs: number, twoMs: number): { serialShare: number; fourMs: number } {
  const serialShare = Math.max(0, Math.min(1, (2 * twoMs) / oneMs - 1));
  return { serialShare, fourMs: oneMs * (serialShare + (1 - serialShare) / 4) };
}
