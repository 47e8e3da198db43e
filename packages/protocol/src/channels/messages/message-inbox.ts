import { ageOf, type Moment } from "../../clock/peer-clock.js";
import { type Channel, type Peer, predatesMove } from "../../connection/channel.js";
import { RecentMap } from "../../recent-map.js";
import { NEVER } from "../../time.js";
import { utf8 } from "../../wire/bytes.js";
import { parseOrKeep } from "../../wire/format.js";
import type { ContentOf, ReceiptStatus } from "../reliable/contents.js";
import type { MessageHeader } from "../reliable/reliable-channel.js";
import { RANK, type ReliableOutbox } from "../reliable/reliable-outbox.js";
import { Delivery } from "./delivery.js";
import { messageId } from "./message-outbox.js";

const REMEMBERED_STATUSES = 4096;
/** This exceeds the number of messages that the other end can have pending. */
const MAX_RECEIPTS = 8192;
/** A program that is reading gets a message well within this time, and then one receipt is enough. */
const HELD_AFTER_MS = 250;

export interface ArrivedMessage {
  readonly type: "message";
  readonly id: string;
  readonly tag: string;
  readonly value: unknown;
  readonly made: Moment;
  readonly expiresAtMs: number | undefined;
  readonly delivery: Delivery;
}

/** How much may wait for a program. Beyond this the oldest messages are discarded, with the receipt "unread". */
export interface HoldLimits {
  readonly count: number;
  readonly bytes: number;
}

interface MessageKey {
  readonly peer: string;
  readonly serial: number;
}

interface Receipt extends MessageKey {
  readonly status: ReceiptStatus;
  cancel?(): void;
}

interface Waiting extends MessageKey {
  readonly bytes: number;
  readonly expiresAtMs: number;
  readonly delivery: Delivery;
}

/** Receives the other end's messages. It emits each one once, and sends back a receipt with its outcome. */
export class MessageInbox implements Channel {
  readonly #outbox: ReliableOutbox;
  readonly #emit: (event: ArrivedMessage) => void;
  /** The keys of these maps are message ids, oldest first. */
  readonly #statuses = new RecentMap<string, ReceiptStatus>(REMEMBERED_STATUSES);
  readonly #waiting = new Map<string, Waiting>();
  /** For each waiting message that has had no receipt: when to send "held". */
  readonly #unconfirmed = new Map<string, number>();
  /** The receipts that are not acknowledged. One for a run that is not connected waits until that run returns. */
  readonly #receipts = new RecentMap<string, Receipt>(MAX_RECEIPTS, (receipt) => receipt.cancel?.());
  #hold: { readonly limits: HoldLimits; wake(): void } | undefined;
  #waitingBytes = 0;
  #firstExpiryMs = NEVER;
  #peer: Peer | undefined;
  #nowMs = 0;

  constructor(outbox: ReliableOutbox, emit: (event: ArrivedMessage) => void) {
    this.#outbox = outbox;
    this.#emit = emit;
  }

  /** Every message that has arrived has a receipt queued or sent. */
  get confirmed(): boolean {
    return this.#unconfirmed.size === 0;
  }

  get timerAtMs(): number {
    const [confirmAtMs = NEVER] = this.#unconfirmed.values();
    return Math.min(confirmAtMs, this.#firstExpiryMs);
  }

  /**
   * Makes each message wait until its `delivery` says that a program got it. Without this, a message counts as
   * delivered when it is emitted. `wake` is called when there is a receipt to send.
   */
  holdUntilRead(limits: HoldLimits, wake: () => void): void {
    this.#hold = { limits, wake };
  }

  handleContent(
    content: ContentOf<"message" | "recall">,
    { peer, made, budgetMs }: MessageHeader,
    nowMs: number,
  ): void {
    this.#nowMs = nowMs;
    const key = { peer, serial: content.serial };
    const id = messageId(peer, content.serial);
    const expiresAtMs = budgetMs === undefined ? undefined : nowMs + budgetMs - ageOf(made, nowMs).ageMaxMs;
    const known = this.#waiting.has(id) ? "held" : this.#statuses.get(id);
    if (known || content.type === "recall" || nowMs > (expiresAtMs ?? NEVER) || predatesMove(made, this.#peer)) {
      this.#sendReceipt(key, known ?? "missed");
      return;
    }
    const delivery = this.#admit(key, utf8(content.json).length, expiresAtMs ?? NEVER);
    if (!this.#hold) delivery.begin(nowMs)?.(true);
    const value = parseOrKeep(content.json);
    this.#emit({ type: "message", id, tag: content.tag, value, made, expiresAtMs, delivery });
  }

  handleTimeout(nowMs: number): void {
    this.#nowMs = nowMs;
    if (nowMs >= this.#firstExpiryMs) {
      this.#firstExpiryMs = NEVER;
      for (const { expiresAtMs, delivery } of this.#waiting.values()) {
        if (nowMs >= expiresAtMs) delivery.discard();
        else this.#firstExpiryMs = Math.min(this.#firstExpiryMs, expiresAtMs);
      }
    }
    for (const [id, atMs] of this.#unconfirmed) {
      if (nowMs < atMs) break;
      this.#sendReceipt(this.#waiting.get(id)!, "held");
    }
  }

  /** The reliable outbox must already have dropped the receipts for the previous run. */
  handleConnect(peer: Peer): void {
    this.#peer = peer;
    if (!peer.isNewRun) return;
    for (const receipt of this.#receipts.values())
      if (receipt.peer === peer.instance) this.#sendReceipt(receipt, receipt.status);
  }

  #admit(key: MessageKey, bytes: number, expiresAtMs: number): Delivery {
    const id = messageId(key.peer, key.serial);
    const delivery = new Delivery(expiresAtMs, (status) => {
      this.#remove(id);
      this.#sendReceipt(key, status);
      this.#hold?.wake();
    });
    this.#waiting.set(id, { ...key, bytes, expiresAtMs, delivery });
    this.#waitingBytes += bytes;
    this.#unconfirmed.set(id, this.#nowMs + HELD_AFTER_MS);
    this.#firstExpiryMs = Math.min(this.#firstExpiryMs, expiresAtMs);
    if (this.#hold) this.#makeRoom(this.#hold.limits);
    return delivery;
  }

  #makeRoom({ count, bytes }: HoldLimits): void {
    for (const [id, oldest] of this.#waiting) {
      if (this.#waiting.size <= count && this.#waitingBytes <= bytes) return;
      this.#remove(id);
      oldest.delivery.discard();
      // The message is being written to a program, and its outcome follows when that write ends.
      if (oldest.delivery.outcome === undefined) this.#sendReceipt(oldest, "held");
    }
  }

  #remove(id: string): void {
    this.#waitingBytes -= this.#waiting.get(id)?.bytes ?? 0;
    this.#waiting.delete(id);
  }

  /** A receipt has no deadline, because the other end keeps the message until the receipt arrives. */
  #sendReceipt({ peer, serial }: MessageKey, status: ReceiptStatus): void {
    const id = messageId(peer, serial);
    this.#unconfirmed.delete(id);
    this.#statuses.set(id, status);
    this.#receipts.get(id)?.cancel?.();
    const cancel =
      peer === this.#peer?.instance
        ? this.#outbox.add({
            content: { type: "receipt", serial, status },
            rank: RANK.notice,
            madeAtMs: this.#nowMs,
            forThisRun: true,
            onEnd: (arrived) => arrived && this.#receipts.delete(id),
          })
        : undefined;
    this.#receipts.set(id, { peer, serial, status, cancel });
  }
}
