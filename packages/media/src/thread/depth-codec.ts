// Threads are added here, so that the rest of the depth codec does not depend on Node.

import type { Encoded } from "@emberlink/protocol";
import type { Codec, Encoder, HeldFrame, SlicesSpec } from "../codec/codec.js";
import type { Layout } from "../codec/layout.js";
import { depth } from "../depth/codec.js";
import type { DepthJob } from "./depth-service.js";
import { followService, type Lease, leastLoadedThread, openService } from "./pool.js";
import { ThreadedDecoder } from "./threaded-decoder.js";

/** Encodes depth on one thread of the pool. */
class ThreadedDepthEncoder implements Encoder {
  #lease: Lease | undefined;
  #failure: Error | undefined;
  #job: { resolve(encoded: Encoded): void; reject(error: Error): void } | undefined;

  prepare({ width, height }: Layout): void {
    if (this.#lease) return;
    this.#lease = openService(leastLoadedThread(), { name: "depth", setup: undefined, load: width * height });
    followService<Encoded>(
      this.#lease,
      (encoded) => this.#job!.resolve(encoded),
      (error) => {
        this.#failure = error;
        this.#job?.reject(error);
      },
    );
  }

  encode(frame: HeldFrame, { slices }: SlicesSpec): Promise<Encoded> {
    this.prepare(frame.layout);
    return new Promise((resolve, reject) => {
      this.#job = { resolve, reject };
      if (this.#failure) reject(this.#failure);
      else this.#lease!.port.postMessage({ frame, slices } satisfies DepthJob);
    });
  }

  async close(): Promise<void> {
    await this.#lease?.release();
  }
}

export const threadedDepth: Codec = {
  ...depth,
  createThreadedEncoder: () => new ThreadedDepthEncoder(),
  createThreadedDecoder: (layout, listener) => new ThreadedDecoder(layout, listener),
};
