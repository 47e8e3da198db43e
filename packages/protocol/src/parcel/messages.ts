import { checkBudget, OUTCOME_PATIENCE_MS } from "../budget.js";
import { EmberlinkError } from "../error.js";
import { ageOf, type Moment } from "../receiver/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import { checkName } from "../sender/message-limits.js";
import type { ContentOf } from "../wire/contents.js";
import { parseOrKeep } from "../wire/format.js";
import { Allowance } from "./allowance.js";
import { type ParcelOutbox, RANK } from "./parcel-outbox.js";

const PRIORITY = { lowest: 0, usual: 5, highest: 9 } as const;
const REMEMBERED_RECEIPTS = 4096;

export interface Message {
  readonly tag: string;
  readonly json: string;
  readonly madeAtMs: number;
  readonly priority?: number | undefined;
  readonly budgetMs?: number | undefined;
}

export type MessageOutcome = "delivered" | "missed" | "unknown";

export type MessageEvent =
  | {
      readonly type: "message";
      readonly id: string;
      readonly tag: string;
      readonly value: unknown;
      readonly made: Moment;
      readonly expiresAtMs: number | undefined;
    }
  | { readonly type: "message_outcome"; readonly id: string; readonly tag: string; readonly outcome: MessageOutcome };

/** A parcel's date and budget, and the run of the other end that sent it. */
export interface Postmark {
  readonly peer: string;
  readonly made: Moment;
  readonly budgetMs: number | undefined;
}

interface Pending {
  readonly tag: string;
  readonly timed: boolean;
  readonly release: () => void;
  /** When to recall it, and after that when to stop waiting for a receipt. */
  timerAtMs: number;
  state: "leaving" | "left" | "recalled";
}

/**
 * Messages to and from the other end. One without a deadline is delivered once its pieces are acknowledged. One with a
 * deadline may still be discarded on arrival, so the other end says which in a receipt.
 */
export class Messages {
  readonly #instance: string;
  readonly #outbox: ParcelOutbox;
  readonly #emit: (event: MessageEvent) => void;
  readonly #allowance = new Allowance("message");
  readonly #pending = new Map<number, Pending>();
  /** By id: whether a message with a deadline was handed over. */
  readonly #receipts = new RecentMap<string, boolean>(REMEMBERED_RECEIPTS);
  #nextSerial = 0;

  constructor(instance: string, outbox: ParcelOutbox, emit: (event: MessageEvent) => void) {
    this.#instance = instance;
    this.#outbox = outbox;
    this.#emit = emit;
  }

  get pendingCount(): number {
    return this.#pending.size;
  }

  get timerAtMs(): number {
    let soonestMs = Number.POSITIVE_INFINITY;
    for (const { timerAtMs } of this.#pending.values()) soonestMs = Math.min(soonestMs, timerAtMs);
    return soonestMs;
  }

  /** Gives the id that both ends will show. Throws an `EmberlinkError` if the message is refused. */
  send({ tag, json, madeAtMs, priority = PRIORITY.usual, ...given }: Message): string {
    checkName(tag, "a message", "tag");
    checkPriority(priority);
    const budgetMs = checkBudget(given.budgetMs);
    const giveBack = this.#allowance.take(json);
    const serial = this.#nextSerial++;
    const cancel = this.#outbox.add({
      content: { type: "message", serial, tag, json },
      rank: RANK.bulk - priority,
      madeAtMs,
      budgetMs,
      onLeft: () => {
        pending.state = "left";
      },
      onEnd: (arrived) => arrived && !pending.timed && this.#settle(serial, "delivered"),
    });
    const pending: Pending = {
      tag,
      timed: budgetMs !== undefined,
      release() {
        cancel();
        giveBack();
      },
      timerAtMs: madeAtMs + (budgetMs ?? Number.POSITIVE_INFINITY),
      state: "leaving",
    };
    this.#pending.set(serial, pending);
    return idOf(this.#instance, serial);
  }

  handleContent(content: ContentOf<"message" | "recall" | "receipt">, postmark: Postmark, nowMs: number): void {
    const { serial } = content;
    if (content.type === "receipt") {
      this.#settle(serial, content.delivered ? "delivered" : "missed");
      return;
    }
    const { peer, made, budgetMs } = postmark;
    const id = idOf(peer, serial);
    const expiresAtMs = budgetMs === undefined ? undefined : nowMs + budgetMs - ageOf(made, nowMs).ageMaxMs;
    let delivered = this.#receipts.get(id);
    if (content.type === "message" && delivered === undefined && nowMs <= (expiresAtMs ?? nowMs)) {
      delivered = true;
      this.#emit({ type: "message", id, tag: content.tag, value: parseOrKeep(content.json), made, expiresAtMs });
    }
    if (budgetMs === undefined) return;
    this.#tell({ type: "receipt", serial, delivered: this.#receipts.set(id, delivered ?? false) }, nowMs);
  }

  handleTimeout(nowMs: number): void {
    for (const [serial, pending] of this.#pending) {
      if (nowMs < pending.timerAtMs) continue;
      if (pending.state === "left") {
        pending.state = "recalled";
        pending.timerAtMs = nowMs + OUTCOME_PATIENCE_MS;
        this.#tell({ type: "recall", serial }, nowMs);
      } else {
        this.#abandon(serial, pending);
      }
    }
  }

  /** The run of the other end that could have given a receipt is gone. */
  handleNewPeer(): void {
    for (const [serial, pending] of this.#pending) {
      if (pending.timed && pending.state !== "leaving") this.#abandon(serial, pending);
    }
  }

  abandonAll(): void {
    for (const [serial, pending] of this.#pending) this.#abandon(serial, pending);
  }

  #tell(content: ContentOf<"recall" | "receipt">, nowMs: number): void {
    this.#outbox.add({ content, rank: RANK.notice, madeAtMs: nowMs, budgetMs: OUTCOME_PATIENCE_MS, forThisRun: true });
  }

  #abandon(serial: number, { state }: Pending): void {
    this.#settle(serial, state === "leaving" ? "missed" : "unknown");
  }

  #settle(serial: number, outcome: MessageOutcome): void {
    const pending = this.#pending.get(serial);
    if (!pending) return;
    this.#pending.delete(serial);
    pending.release();
    this.#emit({ type: "message_outcome", id: idOf(this.#instance, serial), tag: pending.tag, outcome });
  }
}

function idOf(instance: string, serial: number): string {
  return `${instance}-m${serial}`;
}

function checkPriority(priority: number): void {
  if (Number.isInteger(priority) && priority >= PRIORITY.lowest && priority <= PRIORITY.highest) return;
  throw new EmberlinkError(
    "bad_input",
    `priority must be a whole number from ${PRIORITY.lowest} to ${PRIORITY.highest}, where the highest leaves first`,
  );
}
