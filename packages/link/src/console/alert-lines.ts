import { MAX_ROBOTS } from "@emberlink/protocol";
import type { SiteMessageEvent } from "../exchange/types.js";
import { KEPT_ALERTS } from "../receiver/alert-log.js";
import type { AcknowledgedEvent, AlertEvent, MissedAlertsEvent } from "../receiver/types.js";
import { dated } from "./dated.js";
import type { AlertRow, StillRow } from "./messages.js";
import { readStill } from "./still.js";
import { type Revisions, Table } from "./table.js";

/** For each robot. Further names share one more line. */
export const MAX_ALERT_NAMES = 32;
const MAX_LINES = (MAX_ROBOTS + 1) * (MAX_ALERT_NAMES + 1);
const MAX_STILLS = 256;

/** One alert, or a number of them of which only the count is known. */
interface Arrival extends Omit<AlertRow, "robot" | "name" | "firstAtMs" | "serial"> {
  /** What the receiver knows it by. */
  readonly id: string | undefined;
}

interface Line {
  readonly key: string;
  readonly robot: string;
  readonly name: string | null;
  /** In the order in which they came. It is never empty. */
  arrivals: Arrival[];
  through: number;
  serial: number;
}

/** The alerts that nobody has acknowledged, a line for each robot and name. */
export class AlertLines {
  readonly lines: Table<AlertRow>;
  readonly stills: Table<StillRow>;
  /** By robot. */
  readonly #open = new Map<string, Line[]>();
  #opened = 0;
  #arrived = 0;

  constructor(revisions: Revisions) {
    this.lines = new Table(revisions, MAX_LINES);
    this.stills = new Table(revisions, MAX_STILLS);
  }

  add(alert: AlertEvent): void {
    const { robot, name, data, id, raisedAt } = alert;
    const lines = this.#open.get(robot) ?? [];
    const roomy = lines.length < MAX_ALERT_NAMES || lines.some((line) => line.name === name);
    const arrival = { id: id || undefined, data: roomy ? data : { name, data }, raisedAt, ...dated(alert), count: 1 };
    this.#fold(robot, roomy ? name : null, arrival);
  }

  addMissed({ robot, count }: MissedAlertsEvent, nowMs: number): void {
    const made = { raisedAt: null, atMs: nowMs, earliestMs: nowMs };
    this.#fold(robot, null, { id: undefined, data: { missed: count }, ...made, count });
  }

  /** Passes over a message that is not the still of an open alert. */
  addStill({ robot, data }: SiteMessageEvent): void {
    const still = readStill(data);
    if (!still) return;
    const { alert: id, ...picture } = still;
    for (const { key, arrivals } of this.#open.get(robot) ?? []) {
      const alert = arrivals.find((arrival) => arrival.id === id);
      if (!alert || alert.atMs < (this.stills.get(key)?.atMs ?? alert.atMs)) continue;
      this.stills.set(key, { ...picture, atMs: alert.atMs, earliestMs: alert.earliestMs });
    }
  }

  /** Clears what a viewer has seen of a line, and gives the alerts that the receiver must be told of. */
  acknowledge(key: string, through: number): Omit<AcknowledgedEvent, "type">[] {
    const robot = this.lines.get(key)?.robot ?? "";
    const line = this.#open.get(robot)?.find((each) => each.key === key);
    const cleared = line ? this.#clear(line, (arrival) => arrival.through <= through) : [];
    return cleared.flatMap(({ id }) => (id === undefined ? [] : { robot, id }));
  }

  /** It may have been acknowledged by a program. */
  handleAcknowledged({ robot, id }: AcknowledgedEvent): void {
    for (const line of this.#open.get(robot) ?? []) this.#clear(line, (arrival) => arrival.id === id);
  }

  #clear(line: Line, chosen: (arrival: Arrival) => boolean): Arrival[] {
    const cleared = line.arrivals.filter(chosen);
    if (cleared.length === 0) return cleared;
    line.arrivals = line.arrivals.filter((arrival) => !chosen(arrival));
    if (line.arrivals.length > 0) this.#show(line);
    else this.#close(line);
    return cleared;
  }

  #close(line: Line): void {
    const others = this.#open.get(line.robot)!.filter((each) => each !== line);
    if (others.length > 0) this.#open.set(line.robot, others);
    else this.#open.delete(line.robot);
    this.lines.delete(line.key);
    this.stills.delete(line.key);
  }

  #fold(robot: string, name: string | null, arrival: Omit<Arrival, "through">): void {
    const lines = this.#open.get(robot) ?? [];
    let line = lines.find((each) => each.name === name);
    if (!line) {
      // A key is never used again, so a late acknowledgement cannot clear the next line of that name.
      line = { key: `${++this.#opened}`, robot, name, arrivals: [], through: 0, serial: 0 };
      this.#open.set(robot, [...lines, line]);
    }
    line.through += arrival.count;
    line.serial = ++this.#arrived;
    line.arrivals.push({ ...arrival, through: line.through });
    makeRoom(lines);
    this.#show(line);
    // Only robots that keep changing their names get this far.
    if (this.#open.size > MAX_LINES) for (const oldest of this.#open.values().next().value!) this.#close(oldest);
  }

  #show({ key, robot, name, arrivals, through, serial }: Line): void {
    const { data, raisedAt, atMs, earliestMs } = arrivals.reduce((a, b) => (a.atMs > b.atMs ? a : b));
    const count = arrivals.reduce((sum, arrival) => sum + arrival.count, 0);
    const firstAtMs = arrivals.reduce((first, arrival) => Math.min(first, arrival.atMs), atMs);
    this.lines.set(key, { robot, name, data, raisedAt, atMs, earliestMs, count, through, firstAtMs, serial });
  }
}

/** Past what the receiver keeps open for a robot, the oldest alerts of its longest line remain only as a count. */
function makeRoom(lines: readonly Line[]): void {
  if (lines.reduce((sum, { arrivals }) => sum + arrivals.length, 0) <= KEPT_ALERTS + lines.length) return;
  const { arrivals } = lines.reduce((a, b) => (a.arrivals.length >= b.arrivals.length ? a : b));
  const [first, second] = arrivals as [Arrival, Arrival];
  arrivals.splice(0, 2, { ...first, id: undefined, count: first.count + second.count, through: second.through });
}
