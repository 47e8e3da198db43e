import type {
  AlertRow,
  Changes,
  ControlRow,
  LeaseRow,
  PointRow,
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

/** The page's copy of the server's `ConsoleState`. The limits there bound its size. */
export class StateReplica {
  readonly robots = new Map<string, RobotRow>();
  readonly alerts = new Map<string, AlertRow>();
  readonly snapshots = new Map<string, SnapshotRow>();
  leases: readonly LeaseRow[] = [];
  watchers: readonly WatcherRow[] = [];
  modeState: unknown;
  detail: Detail | undefined;

  apply(update: Update, historyMs: number): void {
    apply(this.robots, update.robots);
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
