import {
  keyIdsOf,
  nodeCrypto,
  type OperatorReleaseEvent,
  type OperatorStopEvent,
  type Receiver,
  type RobotSession,
  registryOf,
} from "@emberlink/link";
import { EmberlinkError, newStopId } from "@emberlink/protocol";
import * as z from "zod/mini";
import type { Broker } from "../broker/broker.js";
import { Bucket } from "../broker/bucket.js";
import { readJson } from "../broker/json.js";
import { PEER_ROOT } from "../broker/subjects.js";
import { WriteWindow } from "../broker/write-window.js";
import type { Directory } from "../peers/directory.js";
import type { LocalRobots } from "../peers/local-robots.js";
import { peerName } from "../peers/report.js";
import type { GivenStops } from "./given-stops.js";
import { NO_STOP, type StopEntry, StopHistory, stopEntry, stopId } from "./stop-merge.js";

const REPEAT_MS = 500;
/** Names that no robot has must not fill the disk, nor the bucket, which would then take no new robot's stop. */
const MAX_NAMES = 16_384;
const NOTICE_SUBJECT = `${PEER_ROOT}.stop`;

const notice = z.object({ robot: z.nullable(peerName), id: stopId });

export interface StopsSetup {
  readonly receiver: Receiver;
  readonly broker: Broker;
  readonly local: LocalRobots;
  readonly directory: Directory;
  readonly given: GivenStops;
}

/**
 * Keeps a robot's stop the same at every receiver that has its key. The bucket is what lasts. A stop is also published
 * as a notice until the bucket has it, because a notice needs no quorum and so gets through an election.
 */
export class SharedStops {
  readonly #setup: StopsSetup;
  readonly #bucket: Bucket<StopEntry>;
  readonly #writes = new WriteWindow((robot) => this.#reconcile(robot));
  /** For each local robot, and for each other whose stop the bucket may lack. */
  readonly #histories = new Map<string, StopHistory>();
  /** The robots whose entries lack something that is known here. */
  readonly #unshared = new Set<string>();
  /** The stop for all that has been given to each robot of a current directory. */
  #spread: string | undefined;
  readonly #timer = setInterval(() => {
    this.#repeat();
    this.#followByKey();
  }, REPEAT_MS);
  #closed = false;

  constructor(setup: StopsSetup) {
    this.#setup = setup;
    const { receiver, broker, local, given } = setup;
    const description = "The stop that holds for each Emberlink robot";
    this.#bucket = new Bucket(broker, { name: "emberlink-stops", description, schema: stopEntry });
    this.#bucket.on("change", (robot) => this.#writes.add(robot));
    this.#bucket.on("current", () => {
      for (const robot of new Set([...local.names, ...this.#histories.keys()])) this.#writes.add(robot);
    });
    for (const change of ["added", "lost"] as const) local.on(change, (robot) => this.#writes.add(robot));
    receiver.on("stop", this.#handleChange).on("release", this.#handleChange);
    broker.subscribe(NOTICE_SUBJECT, (message) => this.#handleNotice(readJson(message, notice)));
    broker.on("connect", () => this.#repeat());
    for (const [robot, id] of given.all) if (robot !== null) this.#hold(robot, id);
  }

  /** Whether a stop holds for a robot of another receiver, as far as is known here. */
  holds(robot: string): boolean {
    return (this.#histories.get(robot)?.held ?? this.#entryOf(robot).stop) !== null;
  }

  /** Stops one robot or all, wherever they are. Returns the stop's id. Only an unknown name can be refused. */
  stop(robot: string | null): string {
    const { directory, given } = this.#setup;
    const { entries } = this.#bucket;
    const isNewName = robot !== null && !(directory.receiverOf(robot) || entries.has(robot) || given.all.has(robot));
    if (isNewName && entries.size + given.all.size >= MAX_NAMES)
      throw new EmberlinkError(
        "too_many_names",
        `no receiver has that robot, and stops are kept for ${MAX_NAMES} names`,
      );
    return this.#give(robot);
  }

  close(): void {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#setup.receiver.off("stop", this.#handleChange).off("release", this.#handleChange);
  }

  #give(robot: string | null): string {
    const { receiver, broker, local, directory, given } = this.#setup;
    const id = newStopId(nodeCrypto);
    broker.publish(NOTICE_SUBJECT, JSON.stringify({ robot, id }));
    const isLocal = robot !== null && local.session(robot) !== undefined;
    if (robot === null || isLocal) registryOf(receiver).stop(robot ?? undefined, id);
    if (!isLocal) given.set(robot, id);
    for (const name of robot === null ? directory.robots : [robot]) this.#replace(name, id);
    return id;
  }

  readonly #handleChange = (event: OperatorStopEvent | OperatorReleaseEvent): void => {
    const { robot } = event;
    const session = robot === null ? undefined : this.#setup.local.session(robot);
    if (robot === null || !session) return;
    const held = heldAt(session);
    if (held !== undefined) this.#historyOf(robot).hold(held);
    else if (event.type === "release") this.#historyOf(robot).release(event.stop, keyIdsOf(session.key).slice(0, 2));
    this.#writes.add(robot);
  };

  /** A notice may be late, so it replaces only a stop that the robot itself has. The bucket settles the rest. */
  #handleNotice(given: z.output<typeof notice> | undefined): void {
    if (!given || this.#closed) return;
    const { robot, id } = given;
    const { receiver, local } = this.#setup;
    const registry = registryOf(receiver);
    const takes = (session: RobotSession): boolean => {
      const name = robot ?? session.robot ?? "";
      const isKnown = this.#histories.get(name)?.has(id) || this.#entryOf(name).ended.includes(id);
      const { current } = session.endpoint.channels.stops;
      return !isKnown && (!current || (current.confirmed && local.isUp(name)));
    };
    registry.stopSessions((robot === null ? registry.sessions : [local.session(robot) ?? []].flat()).filter(takes), id);
  }

  #repeat(): void {
    const { broker, directory, given } = this.#setup;
    const forAll = given.all.get(null);
    if (forAll !== undefined && forAll !== this.#spread && directory.current) {
      // It may have been given while some robots were unknown here.
      this.#spread = forAll;
      for (const robot of directory.robots)
        if (!this.#setup.local.session(robot) && this.#histories.get(robot)?.held === undefined)
          this.#hold(robot, forAll);
    }
    let awaited = forAll !== this.#spread;
    for (const robot of this.#unshared) {
      const id = this.#histories.get(robot)?.held;
      if (id === forAll) awaited = true;
      else if (id !== undefined) broker.publish(NOTICE_SUBJECT, JSON.stringify({ robot, id }));
      this.#writes.add(robot);
    }
    if (forAll === undefined) return;
    if (awaited) broker.publish(NOTICE_SUBJECT, JSON.stringify({ robot: null, id: forAll }));
    else given.delete(null);
  }

  #reconcile(robot: string): Promise<boolean> | undefined {
    const session = this.#setup.local.session(robot);
    if (this.#closed || !(session || this.#histories.has(robot))) return undefined;
    const history = this.#historyOf(robot);
    const givenId = this.#setup.given.all.get(robot);
    // The robot's key has come here since the stop was given.
    if (session && givenId !== undefined) {
      registryOf(this.#setup.receiver).stopSessions([session], givenId);
      this.#setup.given.delete(robot);
    }
    const held = session && heldAt(session);
    if (held !== undefined) history.hold(held);
    const entry = this.#entryOf(robot);
    const merge = history.merge(entry);
    if (merge.type === "follow") {
      this.#follow(robot, session, entry);
      return undefined;
    }
    this.#unshared.add(robot);
    if (!this.#bucket.current || this.#bucket.entries.get(robot)?.unreadable) return undefined;
    if (merge.type === "write") return this.#bucket.write(robot, merge.entry);
    this.#give(robot);
    return undefined;
  }

  #follow(robot: string, session: RobotSession | undefined, entry: StopEntry): void {
    const { stop } = entry;
    this.#unshared.delete(robot);
    this.#setup.given.delete(robot);
    if (!session) this.#histories.delete(robot);
    else if (stop !== null) {
      if (stop !== heldAt(session)) registryOf(this.#setup.receiver).stopSessions([session], stop);
    }
    // While the link is up, only the robot says whether it was released. The last status may be from before it came up.
    else if (wasReleased(session, entry) && session.status().link !== "up") session.forgetStop();
  }

  /** A single key gets a stop for all even if its robot has never been here, and then has no name to find an entry by. */
  #followByKey(): void {
    const { sole } = registryOf(this.#setup.receiver);
    const held = sole && heldAt(sole);
    if (!sole || held === undefined || this.#setup.local.names.length > 0) return;
    for (const { value } of this.#bucket.entries.values())
      if (value?.ended.includes(held) && wasReleased(sole, value)) sole.forgetStop();
  }

  /** The stop was given in knowledge of the entry's. */
  #replace(robot: string, id: string): void {
    const { stop } = this.#entryOf(robot);
    if (stop !== null) this.#historyOf(robot).hold(stop);
    this.#hold(robot, id);
  }

  #hold(robot: string, id: string): void {
    this.#historyOf(robot).hold(id);
    this.#unshared.add(robot);
    this.#writes.add(robot);
  }

  #entryOf(robot: string): StopEntry {
    return this.#bucket.entries.get(robot)?.value ?? NO_STOP;
  }

  #historyOf(robot: string): StopHistory {
    const history = this.#histories.get(robot) ?? new StopHistory();
    this.#histories.set(robot, history);
    return history;
  }
}

function wasReleased({ key }: RobotSession, { releasedBy }: StopEntry): boolean {
  return keyIdsOf(key).some((id) => releasedBy.includes(id));
}

function heldAt(session: RobotSession): string | undefined {
  return session.endpoint.channels.stops.current?.id;
}
