import type {
  AlertRow,
  Changes,
  ClusterUpdate,
  ControlRow,
  LeaseRow,
  PointRow,
  RemoteRow,
  RobotRow,
  SnapshotRow,
  TimelineRow,
  TopicRow,
  Update,
  ValueRow,
  WatcherRow,
} from "./messages.js";

/** One plot's points, by second. */
export type Series = Map<number, PointRow>;

export interface Detail {
  readonly robot: string;
  readonly values: Map<string, ValueRow>;
  readonly topics: Map<string, TopicRow>;
  readonly controls: Map<string, ControlRow>;
  readonly timeline: Map<string, TimelineRow>;
  /** By telemetry name. The link's own figures are under `null`. */
  readonly series: Map<string | null, Series>;
}

export function emptyDetail(robot: string): Detail {
  return { robot, values: new Map(), topics: new Map(), controls: new Map(), timeline: new Map(), series: new Map() };
}

function apply<Row>(rows: Map<string, Row>, changes: Changes<Row>): void {
  const kept = changes.keys && new Set(changes.keys);
  if (kept) for (const key of rows.keys()) if (!kept.has(key)) rows.delete(key);
  for (const [key, row] of changes.rows) rows.set(key, row);
}

const NAME_ORDER = new Intl.Collator("en", { numeric: true });

/** A robot's open alerts. `names` has spaces between them. */
interface RobotAlerts {
  readonly count: number;
  readonly names: string;
}

/** Whether the changes may add or remove a row. */
function changesKeys(rows: ReadonlyMap<string, unknown>, changes: Changes<unknown> | undefined): boolean {
  return changes !== undefined && (changes.keys !== undefined || changes.rows.some(([key]) => !rows.has(key)));
}

/** The page's copy of the server's `ConsoleState`. The limits there bound its size. */
export class StateReplica {
  readonly robots = new Map<string, RobotRow>();
  readonly remoteRobots = new Map<string, RemoteRow>();
  readonly alerts = new Map<string, AlertRow>();
  readonly snapshots = new Map<string, SnapshotRow>();
  leases: readonly LeaseRow[] = [];
  watchers: readonly WatcherRow[] = [];
  modeState: unknown;
  detail: Detail | undefined;
  cluster: ClusterUpdate | undefined;
  #names: readonly string[] | undefined;
  #alertsByRobot: Map<string, RobotAlerts> | undefined;

  /** The robots of all receivers, each once and in order. */
  get names(): readonly string[] {
    this.#names ??= [...new Set([...this.robots.keys(), ...this.remoteRobots.keys()])]
      // A single key that waits for its first robot may be the standby of any of the others.
      .filter((name) => name !== "" || this.remoteRobots.size === 0)
      .sort(NAME_ORDER.compare);
    return this.#names;
  }

  get alertsByRobot(): ReadonlyMap<string, RobotAlerts> {
    if (this.#alertsByRobot) return this.#alertsByRobot;
    const byRobot = new Map<string, RobotAlerts>();
    for (const { robot, name, count } of this.alerts.values()) {
      const before = byRobot.get(robot) ?? { count: 0, names: "" };
      byRobot.set(robot, { count: before.count + count, names: `${before.names} ${name ?? ""}` });
    }
    this.#alertsByRobot = byRobot;
    return byRobot;
  }

  /** Returns `undefined` for a robot that is at another receiver, even if it has a key here too. */
  localRobot(name: string): RobotRow | undefined {
    const row = this.robots.get(name);
    return row?.link === "up" || !this.remoteRobots.has(name) ? row : undefined;
  }

  apply(update: Update, historyMs: number): void {
    const remote = update.cluster?.robots;
    if (changesKeys(this.robots, update.robots) || changesKeys(this.remoteRobots, remote)) this.#names = undefined;
    if (update.alerts.keys || update.alerts.rows.length > 0) this.#alertsByRobot = undefined;
    apply(this.robots, update.robots);
    if (remote) apply(this.remoteRobots, remote);
    this.cluster = update.cluster;
    apply(this.alerts, update.alerts);
    apply(this.snapshots, update.snapshots);
    this.leases = update.leases;
    this.watchers = update.watchers ?? this.watchers;
    this.modeState = update.modeState;
    if (!update.detail) {
      this.detail = undefined;
      return;
    }

    const { robot, whole, values, topics, controls, timeline, points } = update.detail;
    if (whole || !this.detail) this.detail = emptyDetail(robot);
    const { detail } = this;
    apply(detail.values, values);
    apply(detail.topics, topics);
    apply(detail.controls, controls);
    apply(detail.timeline, timeline);
    const oldestSecond = (update.time.backendMs - historyMs) / 1000;
    for (const point of points) {
      const series = detail.series.get(point.name) ?? new Map<number, PointRow>();
      detail.series.set(point.name, series);
      const grows = !series.has(point.second);
      series.set(point.second, point);
      if (grows) for (const second of series.keys()) if (second < oldestSecond) series.delete(second);
    }
    if (values.keys)
      for (const name of detail.series.keys())
        if (name !== null && !detail.values.has(name)) detail.series.delete(name);
  }
}
