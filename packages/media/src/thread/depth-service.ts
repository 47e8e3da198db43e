import type { Encoded } from "@emberlink/protocol";
import type { HeldFrame, SlicesSpec } from "../codec/codec.js";
import { EpochDepthEncoder } from "../depth/codec.js";
import type { Service } from "./service.js";

export interface DepthJob extends SlicesSpec {
  readonly frame: HeldFrame;
}

export const serveDepthEncoder: Service<undefined, DepthJob, Encoded> = (_setup, { reply }) => {
  const encoder = new EpochDepthEncoder();
  return (job) => reply(encoder.encode(job.frame, job));
};
