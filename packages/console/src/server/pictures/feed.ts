import type { Picture } from "@emberlink/link";
import type { Pointer, Subscription } from "../viewer-message.js";
import { Allowance } from "./allowance.js";
import { describePicture } from "./describe-picture.js";
import type { PictureCoder } from "./picture-coder.js";
import { type PictureHeader, writePicture } from "./picture-message.js";
import type { ViewerEncoder } from "./viewer-encoder.js";

/** With fewer bytes a picture would be mostly header, so the frame rate falls instead. */
const MIN_PAYLOAD_BYTES = 600;
/** A picture that nothing has replaced for `afterMs` is coded again until it is sharpest, or `rounds` times. */
const SHARPENING = { afterMs: 300, rounds: 100 } as const;
/** A picture is coded again no sooner than this, so that a live one's successor comes first. */
const REPEAT_GAP_MS = 45;
const STILL_GAP_MS = 200;

export type FeedCoder = Pick<PictureCoder, "openEncoder" | "prepare" | "still">;

/** What the viewer last asked to have measured. */
interface Measuring {
  readonly pointer: Pointer | undefined;
}

interface Sent {
  readonly picture: Picture;
  readonly firstAtMs: number;
  readonly atMs: number;
  readonly rounds: number;
  readonly measuring: Measuring | undefined;
}

/**
 * Codes the pictures of one subscription. In full they are ember, each predicted from the last that this viewer was
 * sent, so it can join at any time and skip any picture. A tile gets stills, as does a viewer without an encoder.
 */
export class Feed {
  readonly subscription: Subscription;
  measuring: Measuring | undefined;
  readonly #coder: FeedCoder;
  readonly #watchOnly: boolean;
  readonly #allowance = new Allowance();
  #encoder: ViewerEncoder | undefined;
  #sent: Sent | undefined;
  #sharpest = true;
  #sentBytes = 0;
  #headerBytes = 0;

  constructor(subscription: Subscription, coder: FeedCoder, watchOnly: boolean) {
    this.#watchOnly = watchOnly;
    this.subscription = subscription;
    this.#coder = coder;
  }

  get codedAtMs(): number {
    return this.#sent?.atMs ?? Number.NEGATIVE_INFINITY;
  }

  has(picture: Picture): boolean {
    return picture === this.#sent?.picture;
  }

  /** Whether to code the stream's newest picture now. `bytesPerMs` is this feed's share of the viewer's rate. */
  isDue(picture: Picture, bytesPerMs: number, nowMs: number): boolean {
    const sent = this.#sent;
    if (!sent) return true;
    const gapMs = nowMs - sent.atMs;
    if (!this.#encoder && gapMs < Math.max(STILL_GAP_MS, this.#sentBytes / bytesPerMs)) return false;
    if (picture !== sent.picture) return true;
    return gapMs >= REPEAT_GAP_MS && (this.measuring !== sent.measuring || this.#sharpens(picture, nowMs));
  }

  /** Returns a message, which must be sent. A still takes no heed of `mostBytes`. Calls must not overlap. */
  async code(picture: Picture, epoch: number, mostBytes: number, nowMs: number): Promise<Uint8Array> {
    const { measuring, subscription } = this;
    const last = this.#sent;
    const sharpens = this.#sharpens(picture, nowMs);
    const first = last?.picture === picture ? last : { firstAtMs: nowMs, rounds: 0 };
    this.#sent = { picture, measuring, atMs: nowMs, firstAtMs: first.firstAtMs, rounds: first.rounds + 1 };
    this.#sharpest = true;

    const whole = subscription.small ? undefined : await this.#coder.prepare(picture, measuring !== undefined);
    if (whole && !this.#encoder?.accepts(whole.frame)) {
      void this.close();
      this.#encoder = this.#coder.openEncoder(whole.frame, this.#watchOnly);
    }
    const header = {
      id: subscription.id,
      epoch,
      ...describePicture(picture, measuring?.pointer),
      readings: whole?.readings,
    };
    if (!whole || !this.#encoder)
      return this.#write({ ...header, coding: "still" }, [await this.#coder.still(picture)]);

    const budgetBytes = Math.min(this.#allowance.grant(picture, nowMs, sharpens), mostBytes);
    const payloadBytes = Math.max(MIN_PAYLOAD_BYTES, budgetBytes - this.#headerBytes);
    const { payloads, key, sharpest } = await this.#encoder.encode(whole.frame, payloadBytes);
    this.#sharpest = sharpest;
    return this.#write({ ...header, coding: key ? "key" : "delta" }, payloads);
  }

  /** Frees the encoder, so that any further picture starts afresh. Do not call it during `code`. */
  async close(): Promise<void> {
    const encoder = this.#encoder;
    this.#encoder = undefined;
    await encoder?.close();
  }

  #sharpens(picture: Picture, nowMs: number): boolean {
    const sent = this.#sent;
    if (picture !== sent?.picture || this.#sharpest) return false;
    return nowMs - sent.firstAtMs >= SHARPENING.afterMs && sent.rounds < SHARPENING.rounds;
  }

  #write(header: PictureHeader, payloads: readonly Uint8Array[]): Uint8Array {
    const message = writePicture({ header, payloads });
    this.#allowance.spend(message.length);
    this.#sentBytes = message.length;
    this.#headerBytes = payloads.reduce((bytes, { length }) => bytes - length, message.length);
    return message;
  }
}
