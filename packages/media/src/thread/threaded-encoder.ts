import type { Encoded } from "@emberlink/protocol";
import type { EmitEarly, Encoder, HeldFrame, SlicesSpec } from "../codec/codec.js";
import { EffortControl } from "../ember/encoder/effort-control.js";
import { gridOf } from "../ember/format/coded-format.js";
import type { FrameShape } from "../frame/frame.js";
import type { EncodeJob, EncoderReply } from "./encoder-service.js";
import { followService, type Lease, leastLoadedThread, openService, POOL_SIZE } from "./pool.js";
import { MIN_MACROBLOCKS_PER_THREAD } from "./shared-bands.js";

interface Job {
  readonly startedAtMs: number;
  readonly emitEarly: EmitEarly | undefined;
  resolve(encoded: Encoded): void;
  reject(error: Error): void;
}

/** Encodes frames of one shape on the pool's threads, with as much effort as there is time for. */
export class ThreadedEncoder implements Encoder {
  readonly #effort: EffortControl;
  readonly #leases: readonly Lease[];
  #failure: Error | undefined;
  #job: Job | undefined;

  constructor(shape: FrameShape, maxThreads = POOL_SIZE) {
    this.#effort = new EffortControl(shape);
    const own = leastLoadedThread();
    const threads = Math.min(maxThreads, Math.floor(gridOf(shape, 0).count / MIN_MACROBLOCKS_PER_THREAD));
    const helpers = Array.from({ length: threads - 1 }, (_, i) =>
      openService((own + 1 + i) % POOL_SIZE, { name: "bands", setup: undefined, load: 0 }),
    );
    const ports = helpers.map(({ port }) => port);
    const lease = openService(own, { name: "encoder", setup: ports, ports, load: shape.width * shape.height });
    this.#leases = [lease, ...helpers];
    followService<EncoderReply>(
      lease,
      (reply) => this.#handleReply(reply),
      (error) => {
        this.#failure = error;
        this.#job?.reject(error);
      },
    );
  }

  /** A frame in shared memory is read in place, and any other is copied. */
  encode(frame: HeldFrame, { slices }: SlicesSpec, emitEarly?: EmitEarly): Promise<Encoded> {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      this.#job = { startedAtMs: performance.now(), emitEarly, resolve, reject };
      const job: EncodeJob = { frame, slices, effort: this.#effort.effort, emitsEarly: emitEarly !== undefined };
      this.#leases[0]!.port.postMessage(job);
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.#leases.map((lease) => lease.release()));
  }

  #handleReply(reply: EncoderReply): void {
    const { startedAtMs, emitEarly, resolve } = this.#job!;
    if (reply instanceof Uint8Array) {
      emitEarly?.(reply);
      return;
    }
    const { scale, ...encoded } = reply.encoded;
    this.#effort.observe({ startedAtMs, elapsedMs: performance.now() - startedAtMs, workMs: reply.workMs, scale });
    resolve({ ...encoded, cpuLimited: this.#effort.limited });
  }
}
