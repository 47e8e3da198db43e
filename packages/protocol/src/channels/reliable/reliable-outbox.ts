import type { Channel } from "../../connection/channel.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import { LONG_AGO, NEVER, soonest } from "../../time.js";
import { REPLAY_WINDOW } from "../../wire/constants.js";
import { Admission, type Candidate } from "./admission.js";
import { type Content, writeContent } from "./contents.js";
import { FRAGMENT_HEAD_BYTES, type ReliableRecord } from "./records.js";

/**
 * A lower rank is sent first, and within `timed` the earliest deadline is. A user's message has the rank `bulk` minus
 * its priority, or `resend` if an earlier run held it unread.
 */
export const RANK = { notice: 0, timed: 1, miss: 2, controls: 3, bulk: 100, resend: 101 } as const;
/** A short budget leaves no time to detect a loss, so a small request or answer is sent several times. */
const EARLY_REPEAT = { copies: 3, afterMs: 40, maxBytes: 300 } as const;
/** The retransmission timeout is two round trips plus this. Reports show a loss sooner, except of the last packet. */
const TIMEOUT_MARGIN_MS = 400;
/** A fragment fills this share of a datagram, so that its packet pair delays an alert no more than a strip does. */
const FRAGMENT_SHARE = 0.9;

export interface ReliableMessage {
  readonly content: Content;
  readonly rank: number;
  readonly madeAtMs: number;
  /** The message is abandoned this long after it was made. */
  readonly budgetMs?: number | undefined;
  /** The message is dropped if the other end restarts. */
  readonly forThisRun?: boolean;
  /** Called when every fragment has been sent once. */
  onLeft?(nowMs: number): void;
  /** Called once when the message is acknowledged or abandoned, but not if it is cancelled. */
  onEnd?(arrived: boolean): void;
}

interface Progress {
  /** It is assigned when the first fragment is sent. */
  number: number | undefined;
  sentBytes: number;
  /** Some fragment has arrived, so the other end knows the number however far it lags. */
  known: boolean;
  /** The fragments that are sent and not acknowledged, by offset. */
  readonly unacked: Map<number, SentFragment>;
}

interface SentFragment {
  /** Every copy has the same length, even if the MTU has changed, since fragments must not overlap. */
  readonly length: number;
  copies: number;
  dueAtMs: number;
  /** Its next copy is due before it is thought to be lost. */
  early: boolean;
}

interface Entry {
  readonly message: ReliableMessage;
  readonly bytes: Uint8Array;
  readonly expiresAtMs: number;
  progress: Progress;
}

/** The fragment that a message would send next. */
interface Next extends Candidate {
  readonly entry: Entry;
  readonly offset: number;
  /** It is `undefined` for the fragment's first copy. */
  readonly repeat: SentFragment | undefined;
}

/**
 * Sends messages in fragments until each is acknowledged or has expired. It skips those that cannot arrive in time. It
 * has no limit of its own, so each caller must bound what it adds.
 */
export class ReliableOutbox implements Channel {
  /** They are sorted in the order of sending. */
  #entries: Entry[] = [];
  #nextNumber = 0;
  readonly #admissions = { bulk: new Admission(), other: new Admission() };
  /** The size of a full fragment in the last datagram. */
  #fragmentBytes = 0;
  /** The latest time passed in. `dueAtMs` and `fill` both use it, so that they cannot disagree. */
  #nowMs = LONG_AGO;

  get empty(): boolean {
    return this.#entries.length === 0;
  }

  /** Nothing is left but messages that the other end has had once. */
  get delivered(): boolean {
    return this.#entries.every(({ message }) => message.rank === RANK.resend);
  }

  get timerAtMs(): number {
    return soonest(this.#entries, ({ expiresAtMs }) => expiresAtMs);
  }

  /** Returns the function that cancels the message. */
  add(message: ReliableMessage): () => void {
    const expiresAtMs = message.madeAtMs + (message.budgetMs ?? NEVER);
    const entry = { message, bytes: writeContent(message.content), expiresAtMs, progress: unsent() };
    this.#nowMs = Math.max(this.#nowMs, message.madeAtMs);
    const ahead = (other: Entry): boolean =>
      other.message.rank === RANK.timed && message.rank === RANK.timed
        ? other.expiresAtMs <= expiresAtMs
        : other.message.rank <= message.rank;
    this.#entries.splice(this.#entries.findLastIndex(ahead) + 1, 0, entry);
    return () => void this.#remove(entry);
  }

  handleTimeout(nowMs: number): void {
    this.#nowMs = nowMs;
    for (const entry of this.#entries.filter(({ expiresAtMs }) => nowMs >= expiresAtMs)) this.#end(entry, false);
    this.#noteIdle();
  }

  /** Call this when a request has missed after spending much of its budget here, which is a sign of overload. */
  noteLateRequest(budgetMs: number): void {
    this.#admissions.other.noteShortfall(budgetMs, this.#nowMs);
  }

  /** What was in flight on the last connection will never be acknowledged. */
  handleConnect(): void {
    for (const { progress } of this.#entries) for (const fragment of progress.unacked.values()) markLost(fragment);
    this.handleResume();
  }

  handleResume(): void {
    for (const admission of Object.values(this.#admissions)) admission.resume();
  }

  /** The other end is a new run, which has no fragment of anything. */
  startOver(): void {
    for (const entry of this.#entries) entry.progress = unsent();
    for (const entry of this.#entries.filter(({ message }) => message.forThisRun)) this.#end(entry, false);
  }

  close(): void {
    while (this.#entries[0]) this.#end(this.#entries[0], false);
  }

  /** When there is next a fragment to send: of a user's message or the controls if `bulk`, and otherwise of any other kind. */
  dueAtMs(bulk: boolean): number {
    let soonestMs = NEVER;
    for (const entry of this.#eligible(bulk)) {
      const { sentBytes, unacked } = entry.progress;
      const dueAtMs = sentBytes < entry.bytes.length ? LONG_AGO : soonest(unacked.values(), ({ dueAtMs }) => dueAtMs);
      if (dueAtMs < soonestMs) soonestMs = Math.min(soonestMs, Math.max(dueAtMs, this.#admittedAtMs(entry)));
      if (soonestMs === LONG_AGO) break;
    }
    return soonestMs;
  }

  /** `packet` must be empty. */
  fill(packet: OutgoingPacket<ReliableRecord>, bulk: boolean, roundTripMs: number, nowMs: number): void {
    const admission = this.#admissionOf(bulk);
    const due = this.#eligible(bulk)
      .filter((entry) => this.#admittedAtMs(entry) <= nowMs)
      .flatMap((entry) => this.#nextOf(entry, nowMs) ?? []);
    this.#nowMs = nowMs;
    this.#fragmentBytes = Math.floor(FRAGMENT_SHARE * packet.freeBytes) - FRAGMENT_HEAD_BYTES;
    const feasible = new Set(due.filter((next) => admission.canFinish(next, nowMs)));
    const stale = admission.stale([...feasible], nowMs);
    // A copy that may not be needed waits for every fragment that is. A probe takes the message with the most time left.
    const tierOf = (next: Next): number => (feasible.has(next) ? Number(next.repeat?.early === true) : 2);
    const withinRank = (next: Next): number => (feasible.has(next) ? Number(stale.has(next)) : -next.expiresAtMs);
    due.sort((a, b) => tierOf(a) - tierOf(b) || a.rank - b.rank || withinRank(a) - withinRank(b));

    let probeBytes = 0;
    for (const next of due) {
      if (next.entry.progress.number === undefined && this.#windowFull) continue;
      const bytesBefore = packet.bytes;
      if (!this.#addFragment(packet, next, roundTripMs, nowMs)) break;
      if (!feasible.has(next)) probeBytes += packet.bytes - bytesBefore;
    }
    admission.noteSent(packet.bytes, probeBytes, roundTripMs, nowMs);
    this.#noteIdle();
  }

  /** Returns whether the fragment fitted. */
  #addFragment(
    packet: OutgoingPacket<ReliableRecord>,
    { entry, offset, repeat }: Next,
    roundTripMs: number,
    nowMs: number,
  ): boolean {
    const { message, bytes, progress } = entry;
    const fragment = repeat ?? { length: this.#fragmentBytes, copies: 0, dueAtMs: LONG_AGO, early: false };
    const record = {
      type: "fragment",
      number: progress.number ?? this.#nextNumber,
      madeAt: packet.wireTime(message.madeAtMs),
      budgetMs: message.budgetMs,
      messageBytes: bytes.length,
      offset,
      bytes: bytes.subarray(offset, offset + fragment.length),
    } as const;
    const copies = fragment.copies + 1;
    const onAck = (arrived: boolean): void => {
      if (arrived) this.#handleAck(entry, progress, offset);
      else if (fragment.copies === copies) markLost(fragment);
    };
    if (!packet.add(record, onAck)) return false;

    fragment.copies = copies;
    fragment.early =
      message.rank === RANK.timed && bytes.length <= EARLY_REPEAT.maxBytes && copies < EARLY_REPEAT.copies;
    fragment.dueAtMs = nowMs + (fragment.early ? EARLY_REPEAT.afterMs : 2 * roundTripMs + TIMEOUT_MARGIN_MS);
    if (repeat) return true;
    progress.number ??= this.#nextNumber++;
    progress.unacked.set(offset, fragment);
    progress.sentBytes += record.bytes.length;
    if (progress.sentBytes === bytes.length) message.onLeft?.(nowMs);
    return true;
  }

  #nextOf(entry: Entry, nowMs: number): Next | undefined {
    const { unacked, sentBytes } = entry.progress;
    const [offset = sentBytes, repeat] = [...unacked].find(([, { dueAtMs }]) => dueAtMs <= nowMs) ?? [];
    return offset < entry.bytes.length ? { ...this.#candidateOf(entry), entry, offset, repeat } : undefined;
  }

  #candidateOf({ message, bytes, expiresAtMs, progress }: Entry): Candidate {
    return {
      rank: message.rank,
      madeAtMs: message.madeAtMs,
      expiresAtMs,
      leadingBytes: Math.max(0, bytes.length - progress.sentBytes - this.#fragmentBytes),
      begun: progress.number !== undefined,
      // An answer's budget already allows for its travel time.
      needsRoundTrip: message.content.type !== "answer",
    };
  }

  #admissionOf(bulk: boolean): Admission {
    return bulk ? this.#admissions.bulk : this.#admissions.other;
  }

  #admittedAtMs(entry: Entry): number {
    const admission = this.#admissionOf(isBulk(entry.message));
    return admission.canFinish(this.#candidateOf(entry), this.#nowMs) ? LONG_AGO : admission.probeAtMs;
  }

  #noteIdle(): void {
    for (const bulk of [false, true]) {
      const admission = this.#admissionOf(bulk);
      if (admission.backlogged && this.dueAtMs(bulk) > this.#nowMs) admission.noteIdle();
    }
  }

  /** The other end would take a message for a duplicate if its first fragment fell behind the replay window. */
  get #windowFull(): boolean {
    const lags = ({ number, known }: Progress): boolean =>
      !known && number !== undefined && this.#nextNumber - number >= REPLAY_WINDOW;
    return this.#entries.some(({ progress }) => lags(progress));
  }

  #eligible(bulk: boolean): Entry[] {
    const full = this.#windowFull;
    return this.#entries.filter(
      ({ message, progress }) => bulk === isBulk(message) && !(full && progress.number === undefined),
    );
  }

  #handleAck(entry: Entry, progress: Progress, offset: number): void {
    progress.known = true;
    progress.unacked.delete(offset);
    const whole = progress.sentBytes === entry.bytes.length && progress.unacked.size === 0;
    if (whole && entry.progress === progress) this.#end(entry, true);
  }

  #end(entry: Entry, arrived: boolean): void {
    if (this.#remove(entry)) entry.message.onEnd?.(arrived);
  }

  #remove(entry: Entry): boolean {
    const before = this.#entries.length;
    this.#entries = this.#entries.filter((other) => other !== entry);
    if (this.#entries.length === before) return false;
    const { message, bytes, progress } = entry;
    if (message.budgetMs !== undefined && progress.sentBytes < bytes.length)
      this.#admissionOf(isBulk(message)).noteShortfall(message.budgetMs, this.#nowMs);
    this.#noteIdle();
    return true;
  }
}

function isBulk({ content }: ReliableMessage): boolean {
  return content.type === "message" || content.type === "controls";
}

function markLost(fragment: SentFragment): void {
  fragment.dueAtMs = LONG_AGO;
  fragment.early = false;
}

function unsent(): Progress {
  return { number: undefined, sentBytes: 0, known: false, unacked: new Map() };
}
