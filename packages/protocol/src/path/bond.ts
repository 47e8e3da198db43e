import type { Transmit } from "../endpoint.js";
import { NEVER } from "../time.js";
import { DATAGRAM_OVERHEAD_BYTES, IP_UDP_BYTES } from "../wire/constants.js";
import type { Forecast } from "./forecast.js";
import { anyOf } from "./joint-ack.js";
import { STRIP_WIRE_BYTES } from "./ladder.js";
import type { OutgoingPacket } from "./outgoing-packet.js";
import { type Backlog, type Line, Pacer, type TrafficClass } from "./pacer.js";
import type { Path } from "./path.js";
import { type ActivePath, nextDepartureMs, pathFor, selectPaths } from "./path-selection.js";
import type { Pace } from "./rate-controller.js";

/** Urgent packets may overdraw the quickest path's rate by more than data can, so that data never keeps them off it. */
const PRIMARY_OVERDRAFT_BYTES = 4 * STRIP_WIRE_BYTES;

/**
 * One end's paths taken together, as the channels see them. With one path it is that path. At the robot it outlives
 * connections, and keeps the last one's paths until there is another.
 */
export class Bond implements Line {
  readonly pacer: Pacer;
  #paths: readonly Path[] = [];
  /** The paths that carry data, with the one that delivers first at the front. If none works, the last that did stays. */
  #active: readonly ActivePath[] = [];
  #frameMs = 0;
  #nowMs: number;

  /** `alertShare` is the share of the rung that alerts and commands may take. */
  constructor(pace: Pace, alertShare: number, nowMs: number) {
    this.pacer = new Pacer(this, pace, alertShare, nowMs);
    this.#nowMs = nowMs;
  }

  get paths(): readonly Path[] {
    return this.#paths;
  }

  /** The path that delivers first. */
  get primary(): Path {
    return this.#active[0]!.path;
  }

  /** The round trip of a small packet, queue included. */
  get roundTripMs(): number {
    return this.primary.controller.roundTripMs;
  }

  /** The share of recent packets that were lost, from 0 to 1. */
  get loss(): number {
    return this.#sum(({ controller, pacer }) => controller.loss * pacer.pace.nominal) / this.pace.nominal;
  }

  /** The sum over the active paths, each as far as it can deliver in time. */
  get pace(): Pace {
    const { line, pausedUntilMs } = this.primary.pacer.pace;
    return {
      line,
      pausedUntilMs,
      rung: this.#sum(({ pacer }) => pacer.pace.rung),
      nominal: this.#sum(({ pacer }) => pacer.pace.nominal),
      reachable: this.#sum(({ pacer }) => pacer.pace.reachable),
      refill: this.#sum(({ pacer }) => pacer.pace.refill),
    };
  }

  get forecast(): Forecast {
    const { capacityBytesPerMs, latenessMs } = this.primary.controller;
    const otherPaths = this.#active.slice(1).map(({ path: { controller, pacer }, lagMs }) => ({
      bytesPerMs: controller.capacityBytesPerMs,
      lagMs: Math.max(0, lagMs),
      maxBytes: pacer.pace.refill * this.#frameMs,
    }));
    return { bytesPerMs: capacityBytesPerMs, latenessMs, loss: this.loss, otherPaths };
  }

  /** Records of this many bytes in all fit one datagram on every active path. */
  get packetBytes(): number {
    return this.#active.reduce((least, { path }) => Math.min(least, path.packetBytes), Number.POSITIVE_INFINITY);
  }

  /** What the windows still have room for, which is `Infinity` unless data is overdue. */
  get windowBytes(): number {
    return this.#sum(({ flight }) => flight.roomBytes);
  }

  /** When congestion control next allows traffic that is not urgent, or `NEVER` until an acknowledgement comes. */
  get openAtMs(): number {
    return this.primary.usable && this.windowBytes > 0 ? this.primary.pacer.pace.pausedUntilMs : NEVER;
  }

  /** Reports have stopped on every path. */
  get silent(): boolean {
    return this.#paths.every(({ liveness }) => liveness.silent);
  }

  isActive(path: Path): boolean {
    return this.#active.some((active) => active.path === path);
  }

  /** Call this for each new connection. `first` is the path that carried its handshake. */
  setPaths(paths: readonly Path[], first: Path): void {
    this.#paths = paths;
    this.#active = [{ path: first, lagMs: 0, share: 1 }];
  }

  /** Checks the windows, and chooses the active paths for frames of `frameMs`. Returns whether they are others now. */
  update(frameMs: number, nowMs: number): boolean {
    const before = this.#active;
    [this.#frameMs, this.#nowMs] = [frameMs, nowMs];
    for (const path of this.#paths) path.updateFlight(frameMs, nowMs);
    if (this.#paths.length === 1) return false;
    const selected = selectPaths(this.#paths, frameMs, nowMs);
    this.#active = selected.length > 0 ? selected : before.slice(0, 1);
    // What a path that was left out still holds would arrive too late, so the channels need not wait for it.
    const lateMs = this.primary.dueAfterMs + frameMs;
    for (const path of this.#paths) if (!this.isActive(path)) path.sent.giveUpBefore(nowMs - lateMs);
    return before.length !== this.#active.length || before.some(({ path }, i) => path !== this.#active[i]!.path);
  }

  freeAtMs(backlog: Backlog = { count: 1, wireBytes: STRIP_WIRE_BYTES }): number {
    return this.#active.length === 1
      ? this.primary.pacer.freeAtMs
      : nextDepartureMs(this.#active, backlog, this.#nowMs);
  }

  /** Returns the path for a packet of data. */
  pathFor(packet: OutgoingPacket, nowMs: number): Path {
    return pathFor(this.#active, packet.bytes + DATAGRAM_OVERHEAD_BYTES, nowMs);
  }

  /** Returns the paths for an urgent packet: each that works and has the rate to spare, or all if none works. */
  pathsForUrgent(nowMs: number): readonly Path[] {
    const { primary } = this;
    if (!primary.usable) return this.#paths;
    const spare = (path: Path): boolean =>
      !path.liveness.silent &&
      path.pacer.allowedBytes(nowMs, nowMs) > (path === primary ? -PRIMARY_OVERDRAFT_BYTES : 0);
    const paths = [primary, ...this.#paths.filter((path) => path !== primary)].filter(spare);
    return paths.length > 0 ? paths : [primary];
  }

  /** Sends a copy on each of `paths`. The shared pacer is charged for those on active paths. */
  send(packet: OutgoingPacket, paths: readonly Path[], trafficClass: TrafficClass, nowMs: number): Transmit[] {
    const ackHandlers = anyOf(paths.length, packet.ackHandlers);
    const transmits: Transmit[] = [];
    for (const path of paths) {
      for (const transmit of path.send(packet, trafficClass, ackHandlers, nowMs)) {
        if (this.isActive(path)) this.pacer.spend(trafficClass, transmit.datagram.length + IP_UDP_BYTES, nowMs);
        transmits.push(transmit);
      }
    }
    return transmits;
  }

  #sum(figureOf: (path: Path) => number): number {
    return this.#active.reduce((sum, { path, share }) => sum + share * figureOf(path), 0);
  }
}
