import { type Channel, type Peer, predatesMove } from "../../connection/channel.js";
import { EmberlinkError } from "../../error.js";
import { soonest } from "../../time.js";
import { checkBudget, DEFAULT_BUDGET_MS } from "../../wire/budget.js";
import { utf8 } from "../../wire/bytes.js";
import { MAX_NAME_BYTES } from "../../wire/constants.js";
import { parseOrKeep } from "../../wire/format.js";
import { checkName } from "../../wire/limits.js";
import type { ContentOf } from "../reliable/contents.js";
import { NoticeQueue } from "../reliable/notice-queue.js";
import { Quota } from "../reliable/quota.js";
import type { ReliableChannel } from "../reliable/reliable-channel.js";
import { RANK, type ReliableOutbox } from "../reliable/reliable-outbox.js";
import { type MissReport, type RequestId, uniqueRequestId } from "./miss.js";

/** Timers fire late, so a miss is declared this much early, for the program to learn of it within the budget. */
const TIMER_MARGIN_MS = 3;
/** A miss that took more than this share of its budget to leave is a sign of overload. */
const LATE_SHARE = 0.25;

export type RequestRules = ReadonlyMap<string, { readonly budgetMs?: number }>;

export interface Request {
  /** An id is generated if none is given. */
  readonly id?: RequestId | undefined;
  readonly name: string;
  readonly json: string;
  readonly budgetMs?: number | undefined;
}

export type ReplyEvent = { readonly id: RequestId; readonly name: string; readonly elapsedMs: number } & (
  | { readonly type: "answer"; readonly value: unknown }
  | { readonly type: "miss" }
);

interface Pending {
  readonly id: RequestId;
  readonly name: string;
  readonly madeAtMs: number;
  readonly budgetMs: number;
  readonly release: () => void;
  leftAtMs: number | undefined;
}

/** The robot's end of requests. Each ends in one answer or, by the robot's clock, one miss, which is reported. */
export class RequestOutbox implements Channel {
  readonly #instance: string;
  readonly #outbox: ReliableOutbox;
  readonly #misses: NoticeQueue;
  readonly #emit: (event: ReplyEvent) => void;
  readonly #quota = new Quota("request");
  readonly #pending = new Map<number, Pending>();
  #rules: RequestRules = new Map();
  #peer: Peer | undefined;
  #nextSerial = 0;

  constructor(instance: string, reliable: ReliableChannel, emit: (event: ReplyEvent) => void) {
    this.#instance = instance;
    this.#outbox = reliable.outbox;
    this.#misses = new NoticeQueue("misses", reliable.outbox);
    this.#emit = emit;
    reliable.on("answer", (answer, { made }, nowMs) => {
      if (!predatesMove(made, this.#peer)) this.#handleAnswer(answer, nowMs);
    });
  }

  get timerAtMs(): number {
    return soonest(this.#pending.values(), missAtMs);
  }

  configure(rules: RequestRules): void {
    this.#rules = rules;
  }

  /** Returns the request's id. Throws an `EmberlinkError` if the request is refused. */
  send(request: Request, nowMs: number): RequestId {
    const serial = this.#nextSerial;
    const { id = uniqueRequestId(this.#instance, serial), name, json } = request;
    checkName(name, "a request");
    this.#checkId(id);
    const budgetMs = checkBudget(request.budgetMs) ?? Math.floor(this.#rules.get(name)?.budgetMs ?? DEFAULT_BUDGET_MS);
    const releaseQuota = this.#quota.take(json);
    this.#nextSerial += 1;
    const cancel = this.#outbox.add({
      content: { type: "request", serial, idJson: JSON.stringify(id), name, json },
      rank: RANK.timed,
      madeAtMs: nowMs,
      budgetMs,
      onLeft: (atMs) => {
        pending.leftAtMs ??= atMs;
      },
    });
    const release = (): void => {
      this.#pending.delete(serial);
      cancel();
      releaseQuota();
    };
    const pending: Pending = { id, name, madeAtMs: nowMs, budgetMs, release, leftAtMs: undefined };
    this.#pending.set(serial, pending);
    return id;
  }

  handleConnect(peer: Peer): void {
    this.#peer = peer;
  }

  handleTimeout(nowMs: number): void {
    for (const [serial, pending] of this.#pending) if (nowMs >= missAtMs(pending)) this.#miss(serial, pending, nowMs);
  }

  close(nowMs: number): void {
    for (const [serial, pending] of this.#pending) this.#miss(serial, pending, nowMs);
  }

  #handleAnswer({ serial, json }: ContentOf<"answer">, nowMs: number): void {
    // After a pause, a datagram may be read before the timer that is overdue.
    this.handleTimeout(nowMs);
    const pending = this.#pending.get(serial);
    if (!pending) return;
    pending.release();
    const { id, name, madeAtMs } = pending;
    this.#emit({ type: "answer", id, name, elapsedMs: nowMs - madeAtMs, value: parseOrKeep(json) });
  }

  #miss(serial: number, { id, name, madeAtMs, budgetMs, leftAtMs, release }: Pending, nowMs: number): void {
    release();
    const leftAfterMs = leftAtMs === undefined ? null : Math.round(leftAtMs - madeAtMs);
    if (leftAfterMs !== null && leftAfterMs > LATE_SHARE * budgetMs) this.#outbox.noteLateRequest(budgetMs);
    const report: MissReport = [serial, id, name, budgetMs, leftAfterMs];
    this.#misses.send(report, Math.min(nowMs, madeAtMs + budgetMs));
    this.#emit({ type: "miss", id, name, elapsedMs: nowMs - madeAtMs });
  }

  #checkId(id: RequestId): void {
    if (typeof id !== "string" && !Number.isFinite(id))
      throw new EmberlinkError("bad_input", "a request's id must be a string or a number");
    if (utf8(JSON.stringify(id)).length > MAX_NAME_BYTES)
      throw new EmberlinkError("too_large", `a request's id is past the limit of ${MAX_NAME_BYTES} bytes of JSON`);
    if ([...this.#pending.values()].some((pending) => pending.id === id))
      throw new EmberlinkError(
        "bad_input",
        `a request with the id ${JSON.stringify(id)} is pending; give each its own`,
      );
  }
}

function missAtMs({ madeAtMs, budgetMs }: Pending): number {
  return madeAtMs + budgetMs - TIMER_MARGIN_MS;
}
