import type { ReceivedSlice } from "@emberlink/protocol";
import type { PictureDecoder, PictureListener, ShownComposite } from "../codec/codec.js";
import type { Layout } from "../codec/layout.js";
import { PictureAges } from "../codec/picture-ages.js";
import { gridOf } from "../ember/format/coded-format.js";
import { readPacket } from "../ember/format/packet.js";
import { frameBytes } from "../frame/frame.js";
import type { DecodedPicture, DecoderReply, DecoderRequest } from "./decoder-service.js";
import { followService, type Lease, leastLoadedThread, openService } from "./pool.js";

/** A frame is left out if the thread is this far behind when it begins, so that a slow computer builds no backlog. */
const MAX_BEHIND_MS = 100;
/** This is several of the largest frames. */
const MAX_WAITING_SLICES = 2048;
/** Waking the thread costs a third as much as decoding a slice, so the slices within a frame are posted together. */
const BATCH = { slices: 8, waitMs: 12 } as const;
/** The slices of one frame are dated within this of one another. */
const SAME_FRAME_MS = 2;

/** Decodes slices on a thread of the pool, and holds the last picture that the thread has announced. */
export class ThreadedDecoder implements PictureDecoder {
  readonly composite: ShownComposite;
  readonly #listener: PictureListener;
  readonly #lease: Lease;
  /** The slices that have no outcome yet, oldest first. */
  readonly #waiting: { readonly slice: ReceivedSlice; readonly atMs: number }[] = [];
  /** The newest of those, which have not been posted yet. */
  readonly #batch: ReceivedSlice[] = [];
  #batchTimer: NodeJS.Timeout | undefined;
  #lastSequence = 0;
  #picture: DecodedPicture | undefined;
  #frame = { capturedAtMs: Number.NaN, accepted: true };
  #started = false;

  constructor(layout: Layout, listener: PictureListener) {
    const { width, height, pixelFormat } = layout;
    const blankBands = new PictureAges(layout).bands();
    const picture = (): DecodedPicture | undefined => this.#picture;
    this.composite = {
      layout,
      ages: {
        oldest: () => picture()?.oldest,
        bands: () => picture()?.bands ?? blankBands,
        newest: () => picture()?.newest,
        header: () => picture()?.header,
      },
      get painted() {
        return picture() !== undefined;
      },
      snapshot(data = Buffer.allocUnsafeSlow(frameBytes(layout))) {
        Buffer.from(data.buffer, data.byteOffset, data.length).fill(picture()?.data ?? 0);
        return { width, height, pixelFormat, data: new Uint8Array(data.buffer, data.byteOffset, data.length) };
      },
    };
    this.#listener = listener;
    this.#lease = openService(leastLoadedThread(), { name: "decoder", setup: layout, load: width * height });
    followService<DecoderReply>(
      this.#lease,
      (reply) => this.#handleReply(reply),
      (error) => {
        void this.close();
        listener.onFailure(error);
      },
    );
  }

  addSlice(slice: ReceivedSlice): void {
    const { captured } = slice;
    const nowMs = this.#listener.now();
    const behindMs = this.#started ? nowMs - (this.#waiting[0]?.atMs ?? nowMs) : 0;
    const isNewFrame = !(Math.abs(captured.atMs - this.#frame.capturedAtMs) < SAME_FRAME_MS);
    // A frame that was left out is sent again if no newer one comes, so it gets another chance.
    if (isNewFrame || this.#waiting.length === 0)
      this.#frame = { capturedAtMs: captured.atMs, accepted: behindMs < MAX_BEHIND_MS };
    if (!this.#frame.accepted || this.#waiting.length >= MAX_WAITING_SLICES) {
      this.#listener.onUndecodable();
      slice.settle(false);
      return;
    }
    this.#waiting.push({ slice, atMs: nowMs });
    this.#batch.push(slice);
    if (!this.#moreWillFollow(slice.payload) || this.#batch.length === BATCH.slices) this.#postBatch();
    else this.#batchTimer ??= setTimeout(() => this.#postBatch(), BATCH.waitMs);
  }

  addStrip(): void {
    this.#listener.onUndecodable();
  }

  forgetReferences(): void {
    this.#postBatch();
    this.#post({ type: "forget" });
    this.#lastSequence = 0;
  }

  close(): Promise<void> {
    clearTimeout(this.#batchTimer);
    for (const { slice } of this.#waiting.splice(0)) slice.settle(false);
    return this.#lease.release();
  }

  /** Returns whether the payload is an ember strip that comes in order, and is not the last of its frame. */
  #moreWillFollow(payload: Uint8Array): boolean {
    const { layout } = this.composite;
    if (layout.codec === "depth") return false;
    const last = this.#lastSequence;
    const packet = readPacket(layout, payload, last);
    if (packet?.kind !== "strip") return false;
    this.#lastSequence = packet.sequence;
    return packet.sequence > last && packet.end < gridOf(layout, packet.format.scale).count;
  }

  #postBatch(): void {
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    // A view would be posted with the whole of its buffer.
    const slices = this.#batch
      .splice(0)
      .map(({ payload, captured, order, header }) => ({ payload: new Uint8Array(payload), captured, order, header }));
    if (slices.length > 0) this.#post({ type: "slices", slices });
  }

  #post(request: DecoderRequest): void {
    this.#lease.port.postMessage(request);
  }

  #handleReply({ outcomes, picture }: DecoderReply): void {
    this.#started = true;
    for (const { decoded, endsFrame } of outcomes) {
      const { slice } = this.#waiting.shift()!;
      slice.settle(decoded);
      if (!decoded) this.#listener.onUndecodable();
      if (endsFrame) slice.reportSoon();
    }
    if (!picture) return;
    this.#picture = picture;
    this.#post({ type: "taken" });
    this.#listener.onPicture();
  }
}
