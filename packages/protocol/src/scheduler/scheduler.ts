import type { Transmit } from "../endpoint.js";
import type { Bond } from "../path/bond.js";
import { MIN_PROBE_BYTES } from "../path/capacity.js";
import type { OutgoingPacket } from "../path/outgoing-packet.js";
import type { TrafficClass } from "../path/pacer.js";
import type { Path } from "../path/path.js";
import { Probes } from "../path/probes.js";
import { NEVER, soonest } from "../time.js";
import { DATAGRAM_OVERHEAD_BYTES, MAX_PACKET_BYTES } from "../wire/constants.js";
import { type ControlOutbox, type Outbox, PRIORITY } from "./outbox.js";

export interface SchedulerSetup {
  readonly bond: Bond;
  /** One for each of the bond's paths, in their order. */
  readonly controls: readonly ControlOutbox[];
  newPacket(roomBytes: number): OutgoingPacket;
  /** Adds the records that must come first in every control packet and every packet of the alert priority. */
  prefix?(packet: OutgoingPacket): void;
  /** Returns whether the paths that carry no data should be kept measured, so that they can take over. */
  measuresIdlePaths?(): boolean;
  /** Returns whether something waits for the active paths to have more room than is being used. */
  awaitsRoom?(): boolean;
}

/** Chooses what one end sends next: strict priority between classes, and round robin within one. */
export class Scheduler {
  readonly #setup: SchedulerSetup;
  readonly #probes: readonly Probes[];
  /** They are sorted by priority, and within one priority the least recently served comes first. */
  #outboxes: Outbox[] = [];

  constructor(setup: SchedulerSetup, outboxes: readonly Outbox[]) {
    this.#setup = setup;
    this.#probes = setup.controls.map(({ path }) => new Probes(path));
    this.setOutboxes(outboxes);
  }

  setOutboxes(outboxes: readonly Outbox[]): void {
    this.#outboxes = outboxes.toSorted((a, b) => a.priority - b.priority);
  }

  readyAtMs(nowMs: number): number {
    return Math.min(
      soonest(this.#setup.controls, (control) => Math.min(control.readyAtMs(), this.#probeAtMs(control.path))),
      soonest(this.#outboxes, (outbox) => this.#readyAtMs(outbox, nowMs)),
    );
  }

  /** Serves the first outbox that is ready, if any is. */
  poll(nowMs: number): Transmit[] {
    const { controls } = this.#setup;
    // A path that has no address sends nothing, which must not hold up the others.
    const sent: Transmit[] = [];
    for (const control of controls) if (control.readyAtMs() <= nowMs) sent.push(...this.#serveControl(control, nowMs));
    if (sent.length > 0) return sent;
    const index = this.#outboxes.findIndex((each) => this.#readyAtMs(each, nowMs) <= nowMs);
    const outbox = this.#outboxes[index];
    const urgent = outbox !== undefined && outbox.priority < PRIORITY.data;
    const probed = urgent ? undefined : controls.find(({ path }) => this.#probeAtMs(path) <= nowMs);
    if (probed) return this.#serveProbe(probed.path, nowMs);
    if (!outbox) return [];
    const last = this.#outboxes.findLastIndex(({ priority }) => priority === outbox.priority);
    this.#outboxes.splice(index, 1);
    this.#outboxes.splice(last, 0, outbox);
    return this.#serve(outbox, nowMs);
  }

  /** `poll` and `readyAtMs` both use this, so that they cannot disagree. */
  #readyAtMs(outbox: Outbox, nowMs: number): number {
    const { bond } = this.#setup;
    const atMs = outbox.readyAtMs(bond, nowMs);
    return atMs === NEVER || outbox.priority < PRIORITY.data ? atMs : Math.max(atMs, bond.openAtMs);
  }

  #probeAtMs(path: Path): number {
    const { bond, controls, measuresIdlePaths, awaitsRoom } = this.#setup;
    const idle = controls.length > 1 && measuresIdlePaths?.() ? "while idle" : "never";
    return this.#probes[path.id]!.readyAtMs(awaitsRoom?.() && bond.isActive(path) ? "always" : idle);
  }

  #serveControl(control: ControlOutbox, nowMs: number): Transmit[] {
    const { bond, newPacket, prefix } = this.#setup;
    const packet = newPacket(MAX_PACKET_BYTES);
    prefix?.(packet);
    control.fill(packet, nowMs);
    return bond.send(packet, [control.path], "control", nowMs);
  }

  #serveProbe(path: Path, nowMs: number): Transmit[] {
    const packet = this.#setup.newPacket(MAX_PACKET_BYTES);
    this.#probes[path.id]!.fill(packet, nowMs);
    const lead = this.#serveControl(this.#setup.controls[path.id]!, nowMs);
    return [...lead, ...this.#setup.bond.send(packet, [path], "probe", nowMs)];
  }

  #serve(outbox: Outbox, nowMs: number): Transmit[] {
    const { bond, newPacket, prefix } = this.#setup;
    const urgent = outbox.priority < PRIORITY.data;
    const packet = newPacket(urgent ? MAX_PACKET_BYTES : bond.packetBytes);
    if (outbox.priority === PRIORITY.alert) prefix?.(packet);
    const trafficClass = outbox.fill(packet, bond, nowMs);
    if (packet.empty) return [];
    return this.#send(packet, urgent ? bond.pathsForUrgent(nowMs) : [bond.pathFor(packet, nowMs)], trafficClass, nowMs);
  }

  #send(packet: OutgoingPacket, paths: readonly Path[], trafficClass: TrafficClass, nowMs: number): Transmit[] {
    const { bond, controls } = this.#setup;
    const large = packet.bytes + DATAGRAM_OVERHEAD_BYTES >= MIN_PROBE_BYTES;
    const leads = large ? paths.map(({ id }) => controls[id]!).filter((control) => control.leadsPair(nowMs)) : [];
    return [
      ...leads.flatMap((control) => this.#serveControl(control, nowMs)),
      ...bond.send(packet, paths, trafficClass, nowMs),
    ];
  }
}
