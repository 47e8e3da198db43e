import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { Clock } from "@emberlink/link";
import { RecentMap, WarnOnce } from "@emberlink/protocol";
import type { Msg } from "@nats-io/transport-node";
import type { Broker } from "../broker/broker.js";
import { readJson } from "../broker/json.js";
import { PEER_ROOT } from "../broker/subjects.js";
import { PEER_OLD_MS, type PeerReceiver, type RobotSummary } from "../cluster.js";
import { REPORT_VERSION, type Report, report, reportHeader } from "./report.js";

/** One poll can go unanswered before a peer counts as old. */
const POLL_MS = 500;
const POLL_SUBJECT = `${PEER_ROOT}.poll`;
const REPORT_ROOT = `${PEER_ROOT}.report`;
const MAX_PEERS = 256;
/** A fault of a peer draws a new warning once it has been absent for this long. */
const WARN_AGAIN_MS = 60_000;

interface Peer {
  readonly consoleUrl: string | null;
  readonly robots: ReadonlyMap<string, RobotSummary>;
  readonly polledAtMs: number;
  /** All of it was true at this time or later. */
  readonly earliestMs: number;
}

/**
 * What the other receivers last said of their robots. They are polled, because NATS queues: a report may have waited
 * for any time, but it cannot be older than the poll that it answers. That bound needs no shared clock.
 */
export class Peers extends EventEmitter<{ up: [robot: string, receiver: string] }> {
  readonly #broker: Broker;
  readonly #ownReport: () => Omit<Report, "version" | "name">;
  readonly #clock = new Clock();
  /** A poll's reply subject is this and the time of the poll. */
  readonly #inbox = `${REPORT_ROOT}.${randomUUID()}.`;
  readonly #peers = new RecentMap<string, Peer>(MAX_PEERS);
  readonly #pollers = new RecentMap<string, true>(MAX_PEERS);
  readonly #warnings: WarnOnce;
  readonly #timer = setInterval(() => this.#poll(), POLL_MS);

  constructor(broker: Broker, ownReport: () => Omit<Report, "version" | "name">) {
    super();
    this.#broker = broker;
    this.#ownReport = ownReport;
    this.#warnings = new WarnOnce(({ message }) => broker.warn(message), WARN_AGAIN_MS);
    broker.subscribe(POLL_SUBJECT, (poll) => this.#answer(poll));
    broker.subscribe(`${this.#inbox}*`, (message) => this.#handleReport(message));
    broker.on("connect", () => this.#poll());
  }

  /** Those that have been heard in this run. */
  get names(): string[] {
    return this.#peers.keys();
  }

  /** This receiver and the others that are not old. Each of them has them in the same order. */
  get live(): string[] {
    return [this.#broker.name, ...this.names.filter((name) => this.isLive(name))].sort();
  }

  isLive(name: string): boolean {
    return (this.describe(name).ageMaxMs ?? Number.POSITIVE_INFINITY) <= PEER_OLD_MS;
  }

  describe(name: string): PeerReceiver {
    const peer = this.#peers.get(name);
    return {
      name,
      consoleUrl: peer?.consoleUrl ?? null,
      ageMaxMs: peer ? Math.ceil(this.#clock.now() - peer.earliestMs) : null,
    };
  }

  robotsOf(name: string): ReadonlyMap<string, RobotSummary> | undefined {
    return this.#peers.get(name)?.robots;
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #poll(): void {
    this.#broker.publish(POLL_SUBJECT, "", `${this.#inbox}${Math.floor(this.#clock.now())}`);
  }

  #answer({ reply }: Msg): void {
    if (!reply?.startsWith(`${REPORT_ROOT}.`) || reply.startsWith(this.#inbox)) return;
    // A receiver that has just started is polled at once, since until then both would answer the same requests.
    const run = reply.slice(0, reply.lastIndexOf("."));
    if (!this.#pollers.has(run)) this.#poll();
    this.#pollers.set(run, true);
    this.#broker.publish(
      reply,
      JSON.stringify({ version: REPORT_VERSION, name: this.#broker.name, ...this.#ownReport() }),
    );
  }

  #handleReport(message: Msg): void {
    const polledAtMs = Number(message.subject.slice(this.#inbox.length));
    const given = readJson(message, report);
    if (!given) {
      const header = readJson(message, reportHeader);
      if (header)
        this.#warn(
          `the receiver ${JSON.stringify(header.name)} cannot be understood; run one version of Emberlink on all`,
        );
      return;
    }
    const { name, consoleUrl, ageMs } = given;
    if (name === this.#broker.name) {
      this.#warn(`another receiver is also named ${JSON.stringify(name)}; give each a --nats-name of its own`);
      return;
    }
    const last = this.#peers.get(name);
    if (!(polledAtMs <= this.#clock.now() && polledAtMs >= (last?.polledAtMs ?? 0))) return;
    const robots = new Map(given.robots);
    this.#peers.set(name, { consoleUrl, robots, polledAtMs, earliestMs: polledAtMs - ageMs });
    for (const [robot, { link }] of robots)
      if (link === "up" && last?.robots.get(robot)?.link !== "up") this.emit("up", robot, name);
  }

  #warn(message: string): void {
    this.#warnings.report(message, { code: "nats", message }, this.#clock.now());
  }
}
