import type { Outgoing } from "../sender/outgoing.js";
import { REPLAY_WINDOW } from "../wire/constants.js";
import { type Content, writeContent } from "../wire/contents.js";
import { PIECE_HEAD_BYTES } from "../wire/parcel-records.js";

const NOW = Number.NEGATIVE_INFINITY;
const NEVER = Number.POSITIVE_INFINITY;

/** Lower leaves first. A message's place is `bulk` less its priority, or `resend` if an earlier run held it unread. */
export const RANK = { notice: 0, timed: 1, miss: 2, bulk: 100, resend: 101 } as const;
/** A short budget has no room for a round trip, so a small request or answer is repeated unasked. */
const EARLY_REPEAT = { copies: 3, afterMs: 40, maxBytes: 300 } as const;
/** Beyond two round trips. Reports tell of a loss much sooner, unless nothing was sent behind it. */
const TIMEOUT_MARGIN_MS = 400;
/** Of a datagram. A piece and the heartbeat or report that leads it then hold up an alert no longer than one strip. */
const PIECE_SHARE = 0.9;

export interface Parcel {
  readonly content: Content;
  readonly rank: number;
  readonly madeAtMs: number;
  /** It is given up this long after it was made. */
  readonly budgetMs?: number | undefined;
  /** It means nothing to a later run of the other end. */
  readonly forThisRun?: boolean;
  /** Every piece has now left once. */
  onLeft?(nowMs: number): void;
  /** Called once, unless it is cancelled. */
  onEnd?(arrived: boolean): void;
}

interface Progress {
  /** Given when the first piece leaves. */
  number: number | undefined;
  sentBytes: number;
  /** Some piece has arrived, so the other end knows the number however far it lags. */
  known: boolean;
  /** By offset. */
  readonly unconfirmed: Map<number, { copies: number; dueAtMs: number }>;
}

interface Held {
  readonly parcel: Parcel;
  readonly bytes: Uint8Array;
  readonly expiresAtMs: number;
  progress: Progress;
}

/** Sends parcels in pieces until each has arrived or expired. Those who add to it bound what they add. */
export class ParcelOutbox {
  /** In the order in which they leave. */
  #held: Held[] = [];
  #nextNumber = 0;

  get empty(): boolean {
    return this.#held.length === 0;
  }

  /** Nothing is left but messages that the other end has had once. */
  get delivered(): boolean {
    return this.#held.every(({ parcel }) => parcel.rank === RANK.resend);
  }

  get expiresAtMs(): number {
    return this.#held.reduce((soonestMs, { expiresAtMs }) => Math.min(soonestMs, expiresAtMs), NEVER);
  }

  /** Gives the function that cancels it. */
  add(parcel: Parcel): () => void {
    const expiresAtMs = parcel.madeAtMs + (parcel.budgetMs ?? NEVER);
    const held = { parcel, bytes: writeContent(parcel.content), expiresAtMs, progress: unsent() };
    const ahead = (other: Held): boolean =>
      other.parcel.rank === RANK.timed && parcel.rank === RANK.timed
        ? other.expiresAtMs <= expiresAtMs
        : other.parcel.rank <= parcel.rank;
    this.#held.splice(this.#held.findLastIndex(ahead) + 1, 0, held);
    return () => void this.#remove(held);
  }

  expire(nowMs: number): void {
    for (const held of this.#held.filter(({ expiresAtMs }) => nowMs >= expiresAtMs)) this.#end(held, false);
  }

  /** The link is back, and what was in flight may be lost. */
  resume(): void {
    for (const { progress } of this.#held) for (const piece of progress.unconfirmed.values()) piece.dueAtMs = NOW;
  }

  /** The other end is a new run, which has no piece of anything. */
  startOver(): void {
    for (const held of this.#held) held.progress = unsent();
    for (const held of this.#held.filter(({ parcel }) => parcel.forThisRun)) this.#end(held, false);
  }

  /** Gives up everything. */
  clear(): void {
    while (this.#held[0]) this.#end(this.#held[0], false);
  }

  /** When there is next a piece to send: of a message if `bulk`, and otherwise of anything else. */
  dueAtMs(bulk: boolean): number {
    let soonestMs = NEVER;
    for (const { bytes, progress } of this.#eligible(bulk)) {
      if (progress.sentBytes < bytes.length) return NOW;
      for (const { dueAtMs } of progress.unconfirmed.values()) soonestMs = Math.min(soonestMs, dueAtMs);
    }
    return soonestMs;
  }

  /** `outgoing` must be empty, and as large as every other that this run of the other end is sent. */
  fill(outgoing: Outgoing, bulk: boolean, roundTripMs: number, nowMs: number): void {
    const pieceBytes = Math.floor(PIECE_SHARE * outgoing.packet.freeBytes) - PIECE_HEAD_BYTES;
    for (const held of this.#eligible(bulk)) {
      const { parcel, bytes, progress } = held;
      const repeat = [...progress.unconfirmed].find(([, { dueAtMs }]) => dueAtMs <= nowMs);
      const [offset, piece] = repeat ?? [progress.sentBytes, { copies: 0, dueAtMs: NOW }];
      if (offset === bytes.length) continue;
      if (progress.number === undefined && this.#windowFull) continue;
      const record = {
        type: "piece",
        number: progress.number ?? this.#nextNumber,
        madeAt: outgoing.wireTime(parcel.madeAtMs),
        budgetMs: parcel.budgetMs,
        parcelBytes: bytes.length,
        offset,
        bytes: bytes.subarray(offset, offset + pieceBytes),
      } as const;
      const copies = piece.copies + 1;
      const receipt = (arrived: boolean): void => {
        if (arrived) this.#confirm(held, progress, offset);
        else if (piece.copies === copies) piece.dueAtMs = NOW;
      };
      if (!outgoing.add(record, receipt)) return;

      const early = parcel.rank === RANK.timed && bytes.length <= EARLY_REPEAT.maxBytes && copies < EARLY_REPEAT.copies;
      piece.copies = copies;
      piece.dueAtMs = nowMs + (early ? EARLY_REPEAT.afterMs : 2 * roundTripMs + TIMEOUT_MARGIN_MS);
      if (repeat) continue;
      progress.number ??= this.#nextNumber++;
      progress.unconfirmed.set(offset, piece);
      progress.sentBytes += record.bytes.length;
      if (progress.sentBytes === bytes.length) parcel.onLeft?.(nowMs);
    }
  }

  /** The other end could not tell a parcel from a repeat if its first piece lagged by more than the window. */
  get #windowFull(): boolean {
    const lags = ({ number, known }: Progress): boolean =>
      !known && number !== undefined && this.#nextNumber - number >= REPLAY_WINDOW;
    return this.#held.some(({ progress }) => lags(progress));
  }

  #eligible(bulk: boolean): Held[] {
    const full = this.#windowFull;
    return this.#held.filter(
      ({ parcel, progress }) =>
        bulk === (parcel.content.type === "message") && !(full && progress.number === undefined),
    );
  }

  #confirm(held: Held, progress: Progress, offset: number): void {
    progress.known = true;
    progress.unconfirmed.delete(offset);
    const whole = progress.sentBytes === held.bytes.length && progress.unconfirmed.size === 0;
    if (whole && held.progress === progress) this.#end(held, true);
  }

  #end(held: Held, arrived: boolean): void {
    if (this.#remove(held)) held.parcel.onEnd?.(arrived);
  }

  #remove(held: Held): boolean {
    const before = this.#held.length;
    this.#held = this.#held.filter((other) => other !== held);
    return this.#held.length < before;
  }
}

function unsent(): Progress {
  return { number: undefined, sentBytes: 0, known: false, unconfirmed: new Map() };
}
