import {
  type AcknowledgedEvent,
  type AlertEvent,
  KEPT_ALERTS,
  type MissedAlertsEvent,
  type OperatorMessageEvent,
} from "@emberlink/link";
import { MAX_ROBOTS } from "@emberlink/protocol";
import { MAX_CLUSTER_ROBOTS } from "../limits.js";
import type { AlertEntry, AlertRow, Changes, SnapshotRow } from "../messages.js";
import { MAX_ENTRIES } from "../viewer-message.js";
import { readSnapshot } from "./alert-snapshot.js";
import { dated } from "./dated.js";
import { RevisionedMap, type Revisions } from "./revisioned-map.js";

/** The limit is for each robot. Further names share one more group. */
export const MAX_ALERT_NAMES = 32;
/** One more is for the alerts of the receiver itself. */
const MAX_ALERTING_ROBOTS = MAX_CLUSTER_ROBOTS + MAX_ROBOTS + 1;
const MAX_GROUPS = MAX_ALERTING_ROBOTS * (MAX_ALERT_NAMES + 1);
const MAX_SNAPSHOTS = 256;
const NOT_KEPT = "Older alerts, whose data is no longer kept";

/** One alert, or a number of them of which only the count is known. */
interface Arrival extends Pick<AlertEntry, "data" | "raisedAt" | "count" | "atMs" | "earliestMs"> {
  readonly serial: number;
  /** Its data as JSON. Only alerts that read the same share an entry. */
  readonly text: string;
  /** The receiver's id for the alert. */
  readonly id: string | undefined;
}

interface Group {
  readonly key: string;
  readonly robot: string;
  readonly name: string | null;
  /** In order of arrival. It is never empty. */
  arrivals: Arrival[];
  serial: number;
}

/** The alerts that nobody has acknowledged, grouped by robot and name. */
export class AlertGroups {
  readonly snapshots: RevisionedMap<SnapshotRow>;
  readonly #revisions: Revisions;
  readonly #rows: RevisionedMap<AlertRow>;
  /** These groups' rows are rebuilt only when a viewer asks, because doing so for each alert of a flood would delay the link. */
  readonly #changed = new Set<Group>();
  /** By robot. */
  readonly #open = new Map<string, Group[]>();
  #opened = 0;
  #arrived = 0;

  constructor(revisions: Revisions) {
    this.#revisions = revisions;
    this.#rows = new RevisionedMap(revisions, MAX_GROUPS);
    this.snapshots = new RevisionedMap(revisions, MAX_SNAPSHOTS);
  }

  since(revision: number, visible?: (row: AlertRow) => boolean): Changes<AlertRow> {
    for (const group of this.#changed) this.#rows.set(group.key, this.#rowOf(group));
    this.#changed.clear();
    return this.#rows.since(revision, visible);
  }

  add(alert: AlertEvent): void {
    const { robot, name, data, id, raisedAt } = alert;
    const groups = this.#open.get(robot) ?? [];
    const hasOwnGroup = groups.length < MAX_ALERT_NAMES || groups.some((group) => group.name === name);
    const arrival = {
      id: id || undefined,
      data: hasOwnGroup ? data : { name, data },
      raisedAt,
      ...dated(alert),
      count: 1,
    };
    this.#append(robot, hasOwnGroup ? name : null, arrival);
  }

  addMissed({ robot, count }: MissedAlertsEvent, nowMs: number): void {
    const made = { raisedAt: null, atMs: nowMs, earliestMs: nowMs };
    this.#append(robot, null, { id: undefined, data: { missed: count }, ...made, count });
  }

  /** Ignores a message that is not the snapshot of an open alert. */
  addSnapshot({ robot, data }: OperatorMessageEvent): void {
    const snapshot = readSnapshot(data);
    if (!snapshot) return;
    const { alert: id, ...picture } = snapshot;
    for (const group of this.#open.get(robot) ?? []) {
      const alert = group.arrivals.find((arrival) => arrival.id === id);
      if (!alert) continue;
      this.snapshots.set(`${alert.serial}`, { ...picture, robot, atMs: alert.atMs, earliestMs: alert.earliestMs });
      this.#markChanged(group);
    }
  }

  /** Clears the entries that a viewer has seen, each given by its `last`. Returns the alerts to acknowledge at the receiver. */
  acknowledge(
    key: string,
    entries: readonly number[],
    sees: (robot: string) => boolean = () => true,
  ): (Omit<AcknowledgedEvent, "type"> & Pick<AlertRow, "name">)[] {
    const robot = this.#rows.get(key)?.robot ?? "";
    const group = this.#open.get(robot)?.find((each) => each.key === key);
    if (!group || !sees(robot)) return [];
    const shown = group.arrivals.filter(({ serial }) => entries.includes(serial));
    const lastShown = new Map(shown.map(({ text, serial }) => [text, serial]));
    const cleared = this.#clear(group, ({ text, serial }) => serial <= (lastShown.get(text) ?? 0));
    return cleared.flatMap(({ id }) => (id === undefined ? [] : { robot, id, name: group.name }));
  }

  /** A program can acknowledge an alert too, without the console. */
  handleAcknowledged({ robot, id }: AcknowledgedEvent): void {
    for (const group of this.#open.get(robot) ?? []) this.#clear(group, (arrival) => arrival.id === id);
  }

  #clear(group: Group, chosen: (arrival: Arrival) => boolean): Arrival[] {
    const cleared = group.arrivals.filter(chosen);
    if (cleared.length === 0) return cleared;
    group.arrivals = group.arrivals.filter((arrival) => !chosen(arrival));
    for (const { serial } of cleared) this.snapshots.delete(`${serial}`);
    if (group.arrivals.length > 0) this.#markChanged(group);
    else this.#close(group);
    return cleared;
  }

  #close(group: Group): void {
    const others = this.#open.get(group.robot)!.filter((each) => each !== group);
    if (others.length > 0) this.#open.set(group.robot, others);
    else this.#open.delete(group.robot);
    this.#changed.delete(group);
    this.#rows.delete(group.key);
  }

  #append(robot: string, name: string | null, arrival: Omit<Arrival, "serial" | "text">): void {
    const groups = this.#open.get(robot) ?? [];
    let group = groups.find((each) => each.name === name);
    if (!group) {
      // A key is never used again, so a late acknowledgement cannot clear the next group of that name.
      group = { key: `${++this.#opened}`, robot, name, arrivals: [], serial: 0 };
      this.#open.set(robot, [...groups, group]);
    }
    group.serial = ++this.#arrived;
    group.arrivals.push({ ...arrival, serial: group.serial, text: JSON.stringify(arrival.data) });
    this.#markChanged(makeRoom(groups) ?? group);
    this.#markChanged(group);
    // Only robots that keep changing their names get this far.
    if (this.#open.size > MAX_ALERTING_ROBOTS)
      for (const oldest of this.#open.values().next().value!) this.#close(oldest);
  }

  #markChanged(group: Group): void {
    this.#changed.add(group);
    this.#revisions.next();
  }

  #rowOf({ robot, name, arrivals, serial }: Group): AlertRow {
    const byText = new Map<string, Arrival[]>();
    for (const arrival of arrivals) {
      const same = byText.get(arrival.text);
      if (same) same.push(arrival);
      else byText.set(arrival.text, [arrival]);
    }
    const entries = [...byText.values()]
      .map((same) => ({ same, newest: newestOf(same) }))
      .sort((a, b) => b.newest.atMs - a.newest.atMs || b.newest.serial - a.newest.serial)
      .slice(0, MAX_ENTRIES)
      .map(({ same, newest }) => this.#entryOf(same, newest));
    return { robot, name, entries, count: countOf(arrivals), serial };
  }

  #entryOf(same: readonly Arrival[], { data, raisedAt, atMs, earliestMs }: Arrival): AlertEntry {
    const withSnapshot = same.filter(({ serial }) => this.snapshots.get(`${serial}`));
    return {
      ...{ data, raisedAt, atMs, earliestMs, count: countOf(same), first: same[0]!.serial, last: same.at(-1)!.serial },
      firstAtMs: Math.min(...same.map((arrival) => arrival.atMs)),
      snapshot: withSnapshot.length > 0 ? `${newestOf(withSnapshot).serial}` : null,
    };
  }
}

function countOf(arrivals: readonly Arrival[]): number {
  return arrivals.reduce((sum, { count }) => sum + count, 0);
}

function newestOf(arrivals: readonly Arrival[]): Arrival {
  return arrivals.reduce((a, b) => (a.atMs > b.atMs ? a : b));
}

/** Keeps no more alerts of a robot than the receiver does, by merging the two oldest of the largest group. Returns that group. */
function makeRoom(groups: readonly Group[]): Group | undefined {
  if (groups.reduce((sum, { arrivals }) => sum + arrivals.length, 0) <= KEPT_ALERTS + groups.length) return undefined;
  const group = groups.reduce((a, b) => (a.arrivals.length >= b.arrivals.length ? a : b));
  const [first, second] = group.arrivals as [Arrival, Arrival];
  const lost = first.text !== second.text && { data: NOT_KEPT, text: NOT_KEPT };
  group.arrivals.splice(0, 2, { ...first, ...lost, id: undefined, count: first.count + second.count });
  return group;
}
