import type { Bond } from "../../path/bond.js";
import type { OutgoingPacket } from "../../path/outgoing-packet.js";
import type { Pacer, TrafficClass } from "../../path/pacer.js";
import { type Outbox, PRIORITY } from "../../scheduler/outbox.js";
import { LONG_AGO, NEVER, soonest } from "../../time.js";
import { DATAGRAM_OVERHEAD_BYTES, DEFAULT_WEIGHT } from "../../wire/constants.js";
import { FRAGMENT_HEAD_BYTES, MIN_FRAGMENT_BYTES, type TopicRecord } from "./records.js";
import type { ValueSender } from "./value-sender.js";

/** About how long a datagram of topics may delay an alert. A shorter time wastes more on headers. */
const AIRTIME_MS = 50;
/** Topics make up for this much of a wait, such as for a frame's burst. More takes from the next frame. */
const CATCH_UP_MS = 50;

/** What takes turns on the link. Its senders are served in their order. */
export interface Flow {
  readonly senders: readonly ValueSender[];
  weight: number;
  /** The virtual time at which its last fragment finished: bytes sent, divided by its weight. */
  virtualFinish: number;
}

interface Turn {
  readonly flow: Flow;
  readonly sender: ValueSender;
  readonly completing: boolean;
}

export interface TopicSchedulerSetup {
  flows(): readonly Flow[];
  /** Returns whether topics may also take what the pictures leave of their share. */
  usesSpare(): boolean;
}

/**
 * Shares the link among topics, by start-time fair queueing (Goyal, Vin and Cheng, SIGCOMM 1996). Against the pictures,
 * which have a weight of 1, all topics together have the weight of the heaviest that has something to send.
 */
export class TopicScheduler {
  readonly outboxes: readonly Outbox[] = [
    {
      priority: PRIORITY.data,
      readyAtMs: (bond) => this.#shareAtMs(bond, true),
      fill: (packet, bond, nowMs) => this.#fillShare(packet, bond, nowMs),
    },
    {
      // Large values go between frames, so that a frame's burst is no slower for them.
      priority: PRIORITY.backfill,
      readyAtMs: (bond) => Math.min(this.#shareAtMs(bond, false), this.#spareAtMs(bond)),
      fill: (packet, bond, nowMs) => {
        if (this.#shareAtMs(bond, false) <= nowMs) return this.#fillShare(packet, bond, nowMs);
        this.#fill(packet, bond, nowMs);
        // If this were charged as topics, the next frame would be smaller, and so leave still more.
        return "backfill";
      },
    },
  ];
  readonly #setup: TopicSchedulerSetup;
  /** The last datagram within the topics' share, and when it was due. */
  #sent = { atMs: LONG_AGO, bytes: 0 };
  /** The virtual start time of the last fragment. An idle flow starts from here, and so saves up no credit. */
  #virtualTime = 0;

  constructor(setup: TopicSchedulerSetup) {
    this.#setup = setup;
  }

  #shareAtMs(bond: Bond, onlySmall: boolean): number {
    return soonest(this.#setup.flows(), (flow) => {
      const { pacer, loss } = bond;
      const atMs = soonest(flow.senders, (sender) => (onlySmall && !sender.small ? NEVER : sender.readyAtMs(loss)));
      return atMs === NEVER ? NEVER : Math.max(atMs, this.#dueAtMs(flow, pacer), pacer.telemetryAtMs());
    });
  }

  #dueAtMs({ weight }: Flow, pacer: Pacer): number {
    const share = pacer.hasPixels ? weight / (weight + DEFAULT_WEIGHT) : 1;
    return this.#sent.atMs + this.#sent.bytes / (share * pacer.pace.refill);
  }

  #spareAtMs(bond: Bond): number {
    const { pacer } = bond;
    if (!pacer.hasPixels || !this.#setup.usesSpare()) return NEVER;
    return Math.max(
      soonest(this.#setup.flows(), (flow) => flowAtMs(flow, bond.loss)),
      pacer.spareAtMs(),
    );
  }

  #fillShare(packet: OutgoingPacket<TopicRecord>, bond: Bond, nowMs: number): TrafficClass {
    const waiting = this.#setup.flows().filter((flow) => flowAtMs(flow, bond.loss) <= nowMs);
    const atMs = Math.max(
      soonest(waiting, (flow) => this.#dueAtMs(flow, bond.pacer)),
      nowMs - CATCH_UP_MS,
    );
    this.#fill(packet, bond, nowMs);
    if (!packet.empty) this.#sent = { atMs, bytes: packet.bytes + DATAGRAM_OVERHEAD_BYTES };
    return "topics";
  }

  #fill(packet: OutgoingPacket<TopicRecord>, bond: Bond, nowMs: number): void {
    const timelyBytes = Math.floor(AIRTIME_MS * bond.forecast.bytesPerMs) - DATAGRAM_OVERHEAD_BYTES;
    const roomBytes = Math.min(packet.freeBytes, timelyBytes);
    const maxBytes = Math.max(MIN_FRAGMENT_BYTES, roomBytes - FRAGMENT_HEAD_BYTES);
    for (let next = this.#next(bond.loss, nowMs); next; next = this.#next(bond.loss, nowMs)) {
      const [{ flow, sender }, bytesBefore] = [next, packet.bytes];
      if (!sender.fill(packet, maxBytes, bond, nowMs)) return;
      const start = Math.max(this.#virtualTime, flow.virtualFinish);
      if (!next.completing) this.#virtualTime = start;
      flow.virtualFinish = start + (packet.bytes - bytesBefore) / flow.weight;
      if (!packet.empty && 2 * packet.bytes > roomBytes) return;
    }
  }

  #next(loss: number, nowMs: number): Turn | undefined {
    let next: Turn | undefined;
    for (const flow of this.#setup.flows()) {
      const sender = flow.senders.find((each) => each.readyAtMs(loss) <= nowMs);
      if (!sender) continue;
      const completing = sender.isCompleting(loss);
      if (!next || (completing === next.completing ? flow.virtualFinish < next.flow.virtualFinish : completing))
        next = { flow, sender, completing };
    }
    return next;
  }
}

function flowAtMs({ senders }: Flow, loss: number): number {
  return soonest(senders, (sender) => sender.readyAtMs(loss));
}
