import { join } from "node:path";
import { monotonicMs, type Receiver } from "@emberlink/link";
import type { Broker } from "./broker/broker.js";
import type { Cluster, ClusterAlerts, PeerReceiver, RemoteRobot } from "./cluster.js";
import { type SharedEvents, shareEvents } from "./events/index.js";
import { Directory } from "./peers/directory.js";
import { LocalRobots } from "./peers/local-robots.js";
import { Peers } from "./peers/peers.js";
import { type Report, summarize } from "./peers/report.js";
import { RequestService } from "./requests/request-service.js";
import { GivenStops } from "./stops/given-stops.js";
import { SharedStops } from "./stops/shared-stops.js";

/** A receiver that has no robots is listed until it has been silent for this long. */
const LISTED_MS = 60_000;

export interface MemberOptions {
  /** This receiver's own, for what waits for the broker. With none, that lasts only as long as the process. */
  readonly folder: string | undefined;
  /** Whether programs may give commands and releases. */
  readonly takesCommands: boolean;
}

/** One receiver's part in a cluster. */
export class ClusterMember implements Cluster {
  readonly events: SharedEvents;
  readonly #broker: Broker;
  readonly #local: LocalRobots;
  readonly #peers: Peers;
  readonly #directory: Directory;
  readonly #given: GivenStops;
  readonly #stops: SharedStops;
  readonly #requests: RequestService;
  #consoleUrl: string | null = null;

  /** Create it before anything can acknowledge an alert. Throws an `EmberlinkError` if the folder cannot be read. */
  constructor(receiver: Receiver, broker: Broker, { folder, takesCommands }: MemberOptions) {
    this.#broker = broker;
    this.#given = new GivenStops(folder && join(folder, "stops"), (warning) => receiver.emit("warning", warning));
    const local = new LocalRobots(receiver);
    const peers = new Peers(broker, () => this.#report());
    const directory = new Directory(broker, local, peers);
    [this.#local, this.#peers, this.#directory] = [local, peers, directory];
    const speaksFor = (robot: string): boolean => (directory.receiverOf(robot) ?? broker.name) === broker.name;
    this.events = shareEvents(receiver, broker, { folder, speaksFor });
    const parts = { receiver, broker, local, peers, directory };
    this.#stops = new SharedStops({ ...parts, given: this.#given });
    this.#requests = new RequestService({ ...parts, stops: this.#stops, alerts: this.events.alerts, takesCommands });
  }

  get name(): string {
    return this.#broker.name;
  }

  get connected(): boolean {
    return this.#broker.connection !== undefined;
  }

  get robotsCurrent(): boolean {
    return this.#directory.current;
  }

  get alerts(): ClusterAlerts {
    return this.events.alerts;
  }

  receivers(): PeerReceiver[] {
    const owners = new Set([...this.#directory.robots].flatMap((robot) => this.#directory.receiverOf(robot) ?? []));
    return [...new Set([...owners, ...this.#peers.names])]
      .filter((name) => name !== this.name)
      .map((name) => this.#peers.describe(name))
      .filter(({ name, ageMaxMs }) => owners.has(name) || ageMaxMs! < LISTED_MS);
  }

  remoteRobots(): Map<string, RemoteRobot> {
    const robots = new Map<string, RemoteRobot>();
    for (const robot of this.#directory.robots) {
      const receiver = this.#directory.receiverOf(robot);
      if (receiver === undefined || receiver === this.name || this.#local.isUp(robot)) continue;
      const summary = this.#peers.robotsOf(receiver)?.get(robot) ?? null;
      robots.set(robot, { receiver, summary, stopGiven: this.#stops.holds(robot) });
    }
    return robots;
  }

  stop(robot: string | null): string {
    return this.#stops.stop(robot);
  }

  announceConsole(url: string): void {
    this.#consoleUrl = url;
  }

  /** Stops acting on the receiver. Call it before closing the receiver, whose last events are still published. */
  leave(): void {
    for (const part of [this.#requests, this.#stops, this.#peers, this.#directory, this.#local]) part.close();
  }

  /** Call this after closing the receiver, and before closing the broker. */
  async close(): Promise<void> {
    await Promise.all([this.#given.close(), this.events.close()]);
  }

  #report(): Omit<Report, "version" | "name"> {
    const statuses = this.#local.names.flatMap(
      (robot) => (this.#directory.isHere(robot) && this.#local.status(robot)) || [],
    );
    return {
      consoleUrl: this.#consoleUrl,
      ageMs: Math.ceil(Math.max(0, ...statuses.map((status) => monotonicMs() - status.monotonicMs))),
      robots: statuses.map((status) => [status.robot!, summarize(status)]),
    };
  }
}
