import type { CommandOutbox } from "../command/command-outbox.js";
import type { PeerClock } from "../receiver/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import type { Verdict } from "../wire/command-records.js";
import { FEATURE } from "../wire/constants.js";
import type { RecordOf } from "../wire/packet.js";
import { effectOf, makesSafer } from "./effect.js";
import type { MavFrame } from "./frame.js";
import { type FeedEvent, GroundFeed } from "./ground-feed.js";
import { GroundOutbox } from "./ground-outbox.js";
import { MAVLINK_RULE } from "./to-vehicle.js";

const REMEMBERED_ROBOTS = 4;
const REFUSALS = ["late", "stopped", "old_picture", "no_picture"] as const satisfies readonly Verdict[];

export type GroundEvent =
  | Extract<FeedEvent, { type: "mavlink" }>
  | { readonly type: "mavlink_refused"; readonly reason: (typeof REFUSALS)[number] };

/** The site's side of MAVLink: what the ground station is given, and what it sends. */
export class SiteMavlink {
  readonly outbox = new GroundOutbox();
  readonly #commands: CommandOutbox;
  readonly #feeds = new RecentMap<string, GroundFeed>(REMEMBERED_ROBOTS);
  #feed = new GroundFeed();
  #offered: boolean | undefined;
  #clash = false;

  constructor(commands: CommandOutbox) {
    this.#commands = commands;
  }

  /** Whether the robot that connected last carries MAVLink. */
  get offered(): boolean | undefined {
    return this.#offered;
  }

  /** Takes a frame from the ground station. `pictureAgeMaxMsOf` is as for a command. */
  offer(
    frame: MavFrame,
    madeAtMs: number,
    pictureAgeMaxMsOf: (stream: string | undefined) => number | undefined,
    nowMs: number,
  ): void {
    const effect = effectOf(frame, this.#feed.vehicles);
    if (this.#clash ? !makesSafer(effect) : !this.#offered) return;
    const stream = this.#commands.streamOf(MAVLINK_RULE);
    const picture = { stream: stream ?? "", pictureAgeMaxMs: pictureAgeMaxMsOf(stream) };
    const budgetMs = this.#commands.budgetMsOf(MAVLINK_RULE);
    this.outbox.add({ frame, effect, madeAtMs, budgetMs, clash: this.#clash, ...picture }, nowMs);
  }

  /** With two robots on one key there is no telling which of them a frame is meant for, so only safe ones are sent. */
  setClash(clash: boolean): void {
    this.#clash = clash;
    if (clash) this.outbox.keepOnlySafe();
  }

  handleConnect(instance: string, features: number): void {
    this.#offered = (features & FEATURE.mavlink) !== 0;
    const feed = this.#feeds.set(instance, this.#feeds.get(instance) ?? new GroundFeed());
    feed.handleConnect();
    // What the last run may have handed over must not be handed over again.
    if (feed !== this.#feed) this.outbox.clear();
    this.#feed = feed;
  }

  handleRecord(
    record: RecordOf<"mavlink_up" | "mavlink_verdicts">,
    packet: number,
    clock: PeerClock,
    nowMs: number,
  ): (GroundEvent | FeedEvent)[] {
    if (record.type === "mavlink_up") return this.#feed.handleRecord(record, packet, clock, nowMs);
    return record.verdicts.flatMap(([number, verdict]): GroundEvent[] => {
      this.outbox.settle(number);
      const reason = REFUSALS.find((refusal) => refusal === verdict);
      return reason ? [{ type: "mavlink_refused", reason }] : [];
    });
  }
}
