// A program's refusal of a command that it was given, in its own words.

import type { Moment } from "../../clock/peer-clock.js";
import type { Channel } from "../../connection/channel.js";
import { EmberlinkError } from "../../error.js";
import { LONG_AGO, NEVER } from "../../time.js";
import { utf8 } from "../../wire/bytes.js";
import { MAX_COMMAND_NAMES, MAX_NAME_BYTES } from "../../wire/constants.js";
import { checkName } from "../../wire/limits.js";
import type { ContentOf } from "../reliable/contents.js";
import { RANK, type ReliableOutbox } from "../reliable/reliable-outbox.js";

const MAX_REASON_BYTES = 200;
const ELLIPSIS = "…";
/** A program may refuse each repeat of a held control. Nobody reads faster than this, and it costs at most 12 kbps. */
const INTERVAL_MS = 250;

export interface Refusal {
  readonly name: string;
  /** The command's id, if the program gave it. */
  readonly id: string | undefined;
  readonly reason: string;
}

export type RefusalEvent = { readonly type: "refusal"; readonly made: Moment } & Refusal;

/** Sends the newest refusal of each name, one at a time. The names take turns. */
export class RefusalOutbox implements Channel {
  readonly #outbox: ReliableOutbox;
  /** The name that has waited longest comes first, and is the one that is dropped if there are too many. */
  readonly #waiting = new Map<string, { readonly content: ContentOf<"refusal">; readonly madeAtMs: number }>();
  #inFlight = false;
  #sentAtMs = LONG_AGO;

  constructor(outbox: ReliableOutbox) {
    this.#outbox = outbox;
  }

  get timerAtMs(): number {
    return this.#inFlight || this.#waiting.size === 0 ? NEVER : this.#sentAtMs + INTERVAL_MS;
  }

  /** Throws an `EmberlinkError` for a bad name or id, or no reason. A long reason is cut short. */
  add({ name, id, reason }: Refusal, nowMs: number): void {
    checkName(name, "a refusal");
    if (id !== undefined && (typeof id !== "string" || utf8(id).length > MAX_NAME_BYTES))
      throw new EmberlinkError("bad_input", `the "id" of a refusal must be that of the command, or left out`);
    if (typeof reason !== "string" || reason.trim() === "")
      throw new EmberlinkError("bad_input", `a refusal needs a "reason", which is a string that is not empty`);
    const content = { type: "refusal", name, id: id ?? "", reason: shortened(reason) } as const;
    this.#waiting.set(name, { content, madeAtMs: nowMs });
    if (this.#waiting.size > MAX_COMMAND_NAMES) this.#waiting.delete(this.#waiting.keys().next().value!);
    this.handleTimeout(nowMs);
  }

  handleTimeout(nowMs: number): void {
    if (nowMs < this.timerAtMs) return;
    const [name, refusal] = this.#waiting.entries().next().value!;
    this.#waiting.delete(name);
    this.#inFlight = true;
    this.#sentAtMs = nowMs;
    const onEnd = (): void => {
      this.#inFlight = false;
    };
    this.#outbox.add({ ...refusal, rank: RANK.miss, forThisRun: true, onEnd });
  }
}

export function readRefusal({ name, id, reason }: ContentOf<"refusal">, made: Moment): RefusalEvent {
  return { type: "refusal", name, id: id || undefined, reason: shortened(reason), made };
}

function shortened(text: string): string {
  if (utf8(text).length <= MAX_REASON_BYTES) return text;
  let [kept, bytes] = ["", utf8(ELLIPSIS).length];
  for (const char of text) {
    bytes += utf8(char).length;
    if (bytes > MAX_REASON_BYTES) break;
    kept += char;
  }
  return kept + ELLIPSIS;
}
