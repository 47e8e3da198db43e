import { type Moment, uncertaintyOf } from "../../clock/peer-clock.js";
import { type Channel, type Peer, predatesMove, type RecordHandlers } from "../../connection/channel.js";
import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { Pacer, TrafficClass } from "../../path/pacer.js";
import { RecentMap } from "../../recent-map.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { MAX_RECEIVERS } from "../../wire/constants.js";
import { type Content, type ContentOf, readContent } from "./contents.js";
import { type Notice, NoticeQueue, noticesOf } from "./notice-queue.js";
import { Reassembler } from "./reassembler.js";
import type { ReliableBodies, ReliableRecord } from "./records.js";
import { ReliableOutbox } from "./reliable-outbox.js";

const REMEMBERED_PEERS = MAX_RECEIVERS;

/** When a message was made, its budget, and the run of the other end that sent it. */
export interface MessageHeader {
  readonly peer: string;
  readonly made: Moment;
  readonly budgetMs: number | undefined;
}

export type NoticeEvent =
  ({ readonly type: "notice" } & Notice) | { readonly type: "notices_dropped"; readonly count: number };

type ContentHandler<Type extends Content["type"]> = (
  content: ContentOf<Type>,
  header: MessageHeader,
  nowMs: number,
) => void;

/**
 * Carries messages of any size in fragments, each once, in no fixed order. It is the same at both ends and outlives
 * connections. Users' messages, requests and notices are built on it.
 */
export class ReliableChannel implements Channel, Outbox {
  readonly priority = PRIORITY.data;
  readonly outbox = new ReliableOutbox();
  readonly notices = new NoticeQueue("notices", this.outbox);
  readonly parts = [this.outbox];
  readonly outboxes = [this];
  readonly handlers: RecordHandlers<ReliableBodies> = {
    fragment: (fragment, { date }, nowMs) => {
      const { instance, reassembler } = this.#peer!;
      const made = date(fragment.madeAt);
      const bytes = reassembler.add(fragment, nowMs, Math.min(nowMs, made.atMs + uncertaintyOf(made)));
      const content = bytes && readContent(bytes);
      const header = { peer: instance, made, budgetMs: fragment.budgetMs };
      if (content) this.#contentHandlers.get(content.type)?.(content, header, nowMs);
    },
  };
  readonly #contentHandlers = new Map<string, ContentHandler<Content["type"]>>();
  readonly #reassemblers = new RecentMap<string, Reassembler>(REMEMBERED_PEERS);
  #peer: (Peer & { readonly reassembler: Reassembler }) | undefined;

  constructor(emit: (event: NoticeEvent, nowMs: number) => void) {
    this.on("notices", (batch, { made }, nowMs) => {
      if (batch.dropped > 0) emit({ type: "notices_dropped", count: batch.dropped }, nowMs);
      for (const notice of noticesOf(batch, made)) emit({ type: "notice", ...notice }, nowMs);
    });
  }

  /** Sets the one handler for messages of that type. */
  on<Type extends Content["type"]>(type: Type, handler: ContentHandler<Type>): void {
    this.#contentHandlers.set(type, handler as unknown as ContentHandler<Content["type"]>);
  }

  readyAtMs({ pacer }: Bond): number {
    return Math.min(this.#urgentAtMs(pacer), Math.max(this.outbox.dueAtMs(true), pacer.bulkAtMs()));
  }

  /** Users' messages are bulk, and wait while anything else can go. */
  fill(packet: OutgoingPacket<ReliableRecord>, { pacer, roundTripMs }: Bond, nowMs: number): TrafficClass {
    const bulk = nowMs < this.#urgentAtMs(pacer);
    this.outbox.fill(packet, bulk, roundTripMs, nowMs);
    return bulk ? "bulk" : "telemetry";
  }

  /** Returns whether something that the other end made may date from before the robot moved to it. */
  predatesMove(made: Moment): boolean {
    return predatesMove(made, this.#peer);
  }

  handleConnect(peer: Peer): void {
    if (!peer.isNewRun) return;
    this.#peer = { ...peer, reassembler: this.#reassemblers.touch(peer.instance, () => new Reassembler()) };
    this.outbox.startOver();
  }

  #urgentAtMs(pacer: Pacer): number {
    return Math.max(this.outbox.dueAtMs(false), pacer.telemetryAtMs());
  }
}
