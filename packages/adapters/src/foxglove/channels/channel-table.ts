import { isDeepStrictEqual } from "node:util";
import { RecentMap } from "@emberlink/protocol";
import type { Channel } from "./channel.js";

/** The limit for one robot's channels of one group. It leaves room for a position beside each telemetry name. */
const MAX_IN_GROUP = 512;

/** Each has its own limit, so that ever new telemetry names cannot evict a stream or the alerts. */
export type Group = "events" | "telemetry" | "streams" | "topics";

export interface TableWatcher {
  added(id: number): void;
  removed(id: number): void;
}

/** The channels on offer, by the ids that clients know. An id is never used twice. */
export class ChannelTable {
  readonly watchers = new Set<TableWatcher>();
  readonly #channels = new Map<number, Channel>();
  /** The ids by robot, group and key. The channels that all robots share are under `undefined`. */
  readonly #ids = new Map<string | undefined, Map<Group, RecentMap<string, number>>>();
  #lastId = 0;

  get ids(): Iterable<number> {
    return this.#channels.keys();
  }

  get(id: number): Channel | undefined {
    return this.#channels.get(id);
  }

  find(robot: string, group: Group, key: string): Channel | undefined {
    const id = this.#group(robot, group).get(key);
    return id === undefined ? undefined : this.#channels.get(id);
  }

  wasOffered(id: number): boolean {
    return id > 0 && id <= this.#lastId;
  }

  /** Returns the channel that has this key, after making it if there is none. One key always gives one class. */
  touch<Made extends Channel>(robot: string | undefined, group: Group, key: string, make: () => Made): Made {
    return this.#channels.get(this.#group(robot, group).touch(key, () => this.#add(make()))) as Made;
  }

  /** The protocol cannot change a channel, so one that is described differently is withdrawn and offered anew. */
  replace(robot: string, group: Group, key: string, channel: Channel): void {
    const ids = this.#group(robot, group);
    const id = ids.get(key);
    if (id !== undefined && isDeepStrictEqual(this.#channels.get(id)!.description, channel.description)) return;
    if (id !== undefined) this.#remove(id);
    ids.set(key, this.#add(channel));
  }

  /** Withdraws the group's channels whose keys `keeps` refuses. */
  keep(robot: string, group: Group, keeps: (key: string) => boolean): void {
    const ids = this.#group(robot, group);
    for (const key of ids.keys().filter((each) => !keeps(each))) {
      this.#remove(ids.get(key)!);
      ids.delete(key);
    }
  }

  /** Withdraws the channels of all robots but these. */
  keepRobots(robots: readonly string[]): void {
    for (const [robot, groups] of this.#ids) {
      if (robot === undefined || robots.includes(robot)) continue;
      this.#ids.delete(robot);
      for (const ids of groups.values()) for (const id of ids.values()) this.#remove(id);
    }
  }

  #group(robot: string | undefined, group: Group): RecentMap<string, number> {
    const groups = this.#ids.get(robot) ?? this.#ids.set(robot, new Map()).get(robot)!;
    if (!groups.has(group)) groups.set(group, new RecentMap(MAX_IN_GROUP, (id) => this.#remove(id)));
    return groups.get(group)!;
  }

  #add(channel: Channel): number {
    const id = ++this.#lastId;
    this.#channels.set(id, channel);
    for (const watcher of this.watchers) watcher.added(id);
    return id;
  }

  #remove(id: number): void {
    this.#channels.delete(id);
    for (const watcher of this.watchers) watcher.removed(id);
  }
}
