import type { MessagePort } from "node:worker_threads";
import type { HeldFrame, SlicesSpec } from "../codec/codec.js";
import type { Effort } from "../ember/encoder/effort-control.js";
import type { EmberEncoded } from "../ember/encoder/encoder.js";
import { EpochEncoder } from "../ember/encoder/epoch-encoder.js";
import type { Service } from "./service.js";
import { SharedBands } from "./shared-bands.js";

export interface EncodeJob extends SlicesSpec {
  readonly frame: HeldFrame;
  readonly effort: Effort;
  readonly emitsEarly: boolean;
}

/** A payload that is emitted early, or the rest of the frame with the time that all threads spent on it. */
export type EncoderReply = Uint8Array | { readonly encoded: EmberEncoded; readonly workMs: number };

/** The setup is a port to each helper. */
export const serveEncoder: Service<readonly MessagePort[], EncodeJob, EncoderReply> = (helpers, { reply, onClose }) => {
  const bands = helpers.length > 0 ? new SharedBands(helpers) : undefined;
  onClose(() => bands?.close());
  const encoder = new EpochEncoder(bands);
  const workClockMs = (): number => performance.now() + (bands?.helpedMs ?? 0);
  return (job) => {
    const startMs = workClockMs();
    const encoded = encoder.encode(job.frame, job, job.emitsEarly ? reply : undefined, job.effort);
    reply({ encoded, workMs: workClockMs() - startMs });
  };
};
