import { monotonicMs } from "@emberlink/link";
import * as z from "zod/mini";
import type { Broker } from "../broker/broker.js";
import { Bucket } from "../broker/bucket.js";
import { WriteWindow } from "../broker/write-window.js";
import type { LocalRobots } from "./local-robots.js";
import type { Peers } from "./peers.js";
import { peerName } from "./report.js";

const CHECK_MS = 500;
/** A receiver that a robot has left takes 1.5 s to call its link lost, so until then both have it up. */
const OVERLAP_MS = 2500;

const entry = z.object({ version: z.literal(1), receiver: peerName });

/**
 * Which receiver has each robot: the one at which its link came up last. That is learnt from polls, which need no
 * quorum. The bucket remembers it, so that the robots of a dead receiver stay listed.
 */
export class Directory {
  readonly #broker: Broker;
  readonly #local: LocalRobots;
  readonly #peers: Peers;
  readonly #bucket: Bucket<z.output<typeof entry>>;
  readonly #writes = new WriteWindow((robot) => this.#reconcile(robot));
  /** By robot, the receiver that has it, where that is newer than the bucket. */
  readonly #moves = new Map<string, string>();
  /** When each robot that is up here was first found to be listed elsewhere. */
  readonly #disputedAtMs = new Map<string, number>();
  readonly #timer = setInterval(() => this.#check(), CHECK_MS);

  constructor(broker: Broker, local: LocalRobots, peers: Peers) {
    this.#broker = broker;
    this.#local = local;
    this.#peers = peers;
    const description = "Which Emberlink receiver has each robot";
    this.#bucket = new Bucket(broker, { name: "emberlink-robots", description, schema: entry });
    this.#bucket.on("change", (robot) => this.#moves.delete(robot)).on("current", () => this.#check());
    local.on("up", (robot) => this.#noteMove(robot, broker.name));
    peers.on("up", (robot, receiver) => this.#noteMove(robot, receiver));
  }

  /** Whether `robots` has those of dead receivers too. */
  get current(): boolean {
    return this.#bucket.current;
  }

  /** The robots of all receivers. */
  get robots(): Set<string> {
    const stored = [...this.#bucket.entries].flatMap(([robot, { value }]) => (value ? robot : []));
    const reported = this.#peers.names.flatMap((name) => [...this.#peers.robotsOf(name)!.keys()]);
    return new Set([...this.#local.names, ...stored, ...reported]);
  }

  receiverOf(robot: string): string | undefined {
    const listed = this.#moves.get(robot) ?? this.#bucket.entries.get(robot)?.value?.receiver;
    const isLocal = this.#local.session(robot) !== undefined;
    if (listed !== undefined && (isLocal || listed !== this.#broker.name)) return listed;
    return isLocal ? this.#broker.name : this.#peers.names.find((name) => this.#peers.robotsOf(name)!.has(robot));
  }

  isHere(robot: string): boolean {
    return this.receiverOf(robot) === this.#broker.name;
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #noteMove(robot: string, receiver: string): void {
    this.#moves.set(robot, receiver);
    this.#writes.add(robot);
  }

  #check(): void {
    const own = [...this.#bucket.entries].flatMap(([robot, { value }]) =>
      value?.receiver === this.#broker.name ? robot : [],
    );
    for (const robot of new Set([...this.#local.names, ...own, ...this.#moves.keys()])) {
      this.#settleDispute(robot);
      this.#writes.add(robot);
    }
  }

  /** A robot may have left and come back too quickly for its link to be called lost here. */
  #settleDispute(robot: string): void {
    if (!this.#local.isUp(robot) || this.isHere(robot)) {
      this.#disputedAtMs.delete(robot);
      return;
    }
    const sinceMs = this.#disputedAtMs.get(robot) ?? monotonicMs();
    this.#disputedAtMs.set(robot, sinceMs);
    if (monotonicMs() - sinceMs < OVERLAP_MS) return;
    const other = this.receiverOf(robot)!;
    if (!this.#peers.isLive(other) || this.#peers.robotsOf(other)!.get(robot)?.link !== "up") {
      this.#moves.set(robot, this.#broker.name);
      return;
    }
    this.#disputedAtMs.set(robot, Number.POSITIVE_INFINITY);
    const [name, receiver] = [JSON.stringify(robot), JSON.stringify(other)];
    this.#broker.warn(
      `a robot named ${name} is also connected to ${receiver}, and a stop for one stops both; give each a name of its own`,
    );
  }

  #reconcile(robot: string): Promise<boolean> | undefined {
    const { name } = this.#broker;
    const { value, unreadable } = this.#bucket.entries.get(robot) ?? {};
    const move = this.#moves.get(robot);
    const isLocal = this.#local.session(robot) !== undefined;
    const isGone = move === name ? !isLocal : move !== undefined && !this.#peers.robotsOf(move)?.has(robot);
    if (isGone || move === value?.receiver) this.#moves.delete(robot);
    if (!this.#bucket.current || unreadable) return undefined;
    if (value?.receiver === name) return isLocal ? undefined : this.#bucket.write(robot, undefined);
    return this.isHere(robot) ? this.#bucket.write(robot, { version: 1, receiver: name }) : undefined;
  }
}
