import type { CommandOutbox } from "../command/command-outbox.js";
import { ageOf, type Moment, type PeerClock } from "../receiver/peer-clock.js";
import { RecentMap } from "../recent-map.js";
import { sameBytes } from "../wire/bytes.js";
import type { Verdict } from "../wire/command-records.js";
import { FEATURE, type PeerMs } from "../wire/constants.js";
import type { DatedFrame } from "../wire/mavlink-records.js";
import type { RecordOf } from "../wire/packet.js";
import { effectOf } from "./effect.js";
import type { MavFrame } from "./frame.js";
import { carriageOf, STATE_LIFETIME_MS } from "./from-vehicle.js";
import { GroundOutbox } from "./ground-outbox.js";
import { type Reading, Readings } from "./readings.js";
import { SequenceInbox } from "./sequence-inbox.js";
import { SignedOrder } from "./signed-order.js";
import { MAVLINK_RULE } from "./to-vehicle.js";

const REMEMBERED_ROBOTS = 4;
const REMEMBERED_TOPICS = 512;
const REFUSALS = ["late", "stopped", "old_picture", "no_picture"] as const satisfies readonly Verdict[];

export type GroundEvent =
  /** A frame for the ground station. */
  | { readonly type: "mavlink"; readonly frame: Uint8Array }
  | { readonly type: "mavlink_refused"; readonly reason: (typeof REFUSALS)[number] };

type SiteMavlinkEvent = GroundEvent | ({ readonly type: "sample"; readonly made: Moment } & Reading);

/** The site's side of MAVLink: what the ground station is given, and what it sends. */
export class SiteMavlink {
  readonly outbox = new GroundOutbox();
  readonly #commands: CommandOutbox;
  readonly #sequences = new RecentMap<string, SequenceInbox>(REMEMBERED_ROBOTS);
  /** By topic, on this connection. */
  readonly #newest = new RecentMap<string, DatedFrame & { readonly packet: number }>(REMEMBERED_TOPICS);
  #robot = { sequence: new SequenceInbox(), signed: new SignedOrder(), readings: new Readings() };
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
    if (!this.#offered || this.#clash) return;
    const stream = this.#commands.streamOf(MAVLINK_RULE);
    const picture = { stream: stream ?? "", pictureAgeMaxMs: pictureAgeMaxMsOf(stream) };
    const [effect, budgetMs] = [
      effectOf(frame, this.#robot.readings.vehicles),
      this.#commands.budgetMsOf(MAVLINK_RULE),
    ];
    this.outbox.add({ frame, effect, madeAtMs, budgetMs, ...picture }, nowMs);
  }

  /** With two robots on one key, there is no telling which of them a frame was meant for. */
  setClash(clash: boolean): void {
    this.#clash = clash;
    if (clash) this.outbox.clear();
  }

  handleConnect(instance: string, features: number): void {
    this.#offered = (features & FEATURE.mavlink) !== 0;
    this.#newest.clear();
    const sequence = this.#sequences.set(instance, this.#sequences.get(instance) ?? new SequenceInbox());
    if (sequence === this.#robot.sequence) return;
    // What the last run may have handed over must not be handed over again.
    this.outbox.clear();
    this.#robot = { sequence, signed: new SignedOrder(), readings: new Readings() };
  }

  handleRecord(
    record: RecordOf<"mavlink_up" | "mavlink_verdicts">,
    packet: number,
    clock: PeerClock,
    nowMs: number,
  ): SiteMavlinkEvent[] {
    return record.type === "mavlink_up"
      ? this.#handleFrames(record, packet, clock, nowMs)
      : this.#handleVerdicts(record);
  }

  #handleVerdicts({ verdicts }: RecordOf<"mavlink_verdicts">): GroundEvent[] {
    return verdicts.flatMap(([number, verdict]) => {
      this.outbox.settle(number);
      const reason = REFUSALS.find((refusal) => refusal === verdict);
      return reason ? { type: "mavlink_refused", reason } : [];
    });
  }

  #handleFrames(
    { run, state }: RecordOf<"mavlink_up">,
    packet: number,
    clock: PeerClock,
    nowMs: number,
  ): SiteMavlinkEvent[] {
    const { sequence, signed, readings } = this.#robot;
    const frames = run ? sequence.add(run) : [];
    const samples: SiteMavlinkEvent[] = [];
    for (const dated of state) {
      const made = clock.toMoment(dated.madeAt as PeerMs, nowMs);
      if (ageOf(made, nowMs).ageMaxMs > STATE_LIFETIME_MS || !this.#isNews(dated, packet)) continue;
      frames.push(dated.frame);
      const reading = readings.of(dated.frame);
      if (reading) samples.push({ type: "sample", ...reading, made });
    }
    const passed = frames
      .sort((a, b) => (a.signature?.timestamp ?? 0) - (b.signature?.timestamp ?? 0))
      .filter((frame) => signed.admit(frame, nowMs));
    return [...passed.map(({ bytes }) => ({ type: "mavlink", frame: bytes }) as const), ...samples];
  }

  /** The robot repeats only a topic's newest frame, so a later packet never has an earlier one. */
  #isNews(dated: DatedFrame, packet: number): boolean {
    const carriage = carriageOf(dated.frame);
    if (carriage.kind === "reliable") return true;
    const last = this.#newest.get(carriage.topic);
    const repeat =
      last?.madeAt === dated.madeAt && last.packet !== packet && sameBytes(last.frame.bytes, dated.frame.bytes);
    if (repeat || packet < (last?.packet ?? -1)) return false;
    this.#newest.set(carriage.topic, { ...dated, packet });
    return true;
  }
}
