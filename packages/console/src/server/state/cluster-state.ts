import { type Cluster, PEER_OLD_MS, type RemoteRobot } from "@emberlink/adapters/nats/cluster";
import type { User } from "../access/user.js";
import { MAX_CLUSTER_ROBOTS, STALE_MS } from "../limits.js";
import type { ClusterUpdate, ReceiverRow, RemoteRow, RemoteStatus } from "../messages.js";
import { RevisionedMap, type Revisions } from "./revisioned-map.js";

/** A reading visits every robot. The time between two adds to the age that a page shows. */
const READ_GAP_MS = 150;
/** A figure is sent again once it has moved by this share, and by at least its step, so that jitter costs nothing. */
const FIGURE_SHARE = 0.25;
const ROUND_TRIP_STEP_MS = 20;
const LOSS_STEP = 0.02;

/** The other receivers and their robots. The cluster is read only when a viewer needs it. */
export class ClusterState {
  readonly #cluster: Cluster;
  readonly #nowMs: () => number;
  readonly #rows: RevisionedMap<RemoteRow>;
  #robots: ReadonlyMap<string, RemoteRobot> = new Map();
  #receivers: readonly ReceiverRow[] = [];
  #readAtMs = Number.NEGATIVE_INFINITY;

  constructor(cluster: Cluster, revisions: Revisions, nowMs: () => number) {
    this.#cluster = cluster;
    this.#nowMs = nowMs;
    this.#rows = new RevisionedMap(revisions, MAX_CLUSTER_ROBOTS);
  }

  /** Whether the robot is at another receiver. */
  has(robot: string): boolean {
    this.#read();
    return this.#robots.has(robot);
  }

  /** Call after changing the cluster, so that the next update shows it. */
  invalidate(): void {
    this.#readAtMs = Number.NEGATIVE_INFINITY;
  }

  /** A user with only some robots learns of no receiver but theirs. */
  since(revision: number, { robots }: Pick<User, "robots">, sees: (robot: string) => boolean): ClusterUpdate {
    this.#read();
    const { name, connected, robotsCurrent, alerts } = this.#cluster;
    const theirs = robots && new Set(robots.map((robot) => this.#robots.get(robot)?.receiver));
    const unlisted = (robot: string): boolean => this.#robots.has(robot) && !this.#rows.get(robot);
    return {
      ...{ name, connected, robotsCurrent, alertsCurrent: alerts.current, oldAfterMs: PEER_OLD_MS },
      receivers: this.#receivers.filter((receiver) => theirs?.has(receiver.name) ?? true),
      robots: this.#rows.since(revision, (row) => sees(row.name)),
      unlisted: robots?.filter(unlisted).length ?? this.#robots.size - this.#rows.size,
    };
  }

  /** The ages and the rows are read together, so that no row is older than its receiver's time says. */
  #read(): void {
    const nowMs = this.#nowMs();
    if (nowMs - this.#readAtMs < READ_GAP_MS) return;
    this.#readAtMs = nowMs;
    this.#receivers = this.#cluster.receivers().map(({ name, consoleUrl, ageMaxMs }) => ({
      name,
      consoleUrl: webAddress(consoleUrl),
      asOfMs: ageMaxMs === null ? null : Math.floor(nowMs - ageMaxMs),
    }));
    const before = this.#robots;
    this.#robots = this.#cluster.remoteRobots();
    for (const name of before.keys()) if (!this.#robots.has(name)) this.#rows.delete(name);
    for (const [name, robot] of this.#robots) {
      const [sent, row] = [this.#rows.get(name), rowOf(name, robot)];
      if (sent ? !looksSame(sent, row) : this.#rows.size < MAX_CLUSTER_ROBOTS) this.#rows.set(name, row);
    }
  }
}

/** The page makes a link of it, and may add a token, so any other kind of address counts as none. */
function webAddress(text: string | null): string | null {
  if (text === null || !URL.canParse(text)) return null;
  const { protocol, origin, pathname } = new URL(text);
  return protocol === "http:" || protocol === "https:" ? origin + pathname : null;
}

function rowOf(name: string, { receiver, summary, stopGiven }: RemoteRobot): RemoteRow {
  if (!summary) return { name, receiver, stopGiven, status: null };
  const { link, camera, stop, clash, lowBandwidth, stateFault, roundTripMs, loss, pictureAgeMaxMs } = summary;
  const picture = pictureAgeMaxMs === null ? "none" : pictureAgeMaxMs > STALE_MS ? "stale" : "fresh";
  const status = { link, camera, picture, stop, clash, lowBandwidth, stateFault, roundTripMs, loss } as const;
  return { name, receiver, stopGiven, status };
}

function looksSame(a: RemoteRow, b: RemoteRow): boolean {
  if (a.receiver !== b.receiver || a.stopGiven !== b.stopGiven) return false;
  return a.status && b.status ? statusLooksSame(a.status, b.status) : a.status === b.status;
}

const STATES = ["link", "camera", "picture", "clash", "lowBandwidth", "stateFault"] as const;

function statusLooksSame(a: RemoteStatus, b: RemoteStatus): boolean {
  return (
    STATES.every((state) => a[state] === b[state]) &&
    a.stop?.confirmed === b.stop?.confirmed &&
    a.stop?.vehicle === b.stop?.vehicle &&
    isNear(a.roundTripMs, b.roundTripMs, ROUND_TRIP_STEP_MS) &&
    isNear(a.loss, b.loss, LOSS_STEP)
  );
}

function isNear(a: number | null, b: number | null, step: number): boolean {
  return a === null || b === null ? a === b : Math.abs(a - b) < Math.max(step, FIGURE_SHARE * a);
}
