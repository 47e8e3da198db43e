import { Histogram } from "./histogram.js";
import { rounded, roundedOrNull, type TagReport, type Timeline } from "./report.js";
import type { CheckedCarriage } from "./scenario.js";
import type { Window } from "./window.js";

/** Something that was offered to the link. */
export interface Item {
  readonly serial: number;
  readonly madeAtMs: number;
  readonly dueAtMs: number;
  readonly sizeBytes: number;
  readonly eventId?: string | undefined;
}

const COUNTS = ["offered", "refused", "delivered", "replaced", "late", "offeredBytes", "deliveredBytes"] as const;

/** What the flows of one tag have in common. */
export class Tag {
  readonly carriage: CheckedCarriage;
  readonly window: Window;
  readonly #delayMaxMs: number[];
  readonly #missed: number[];

  constructor(carriage: CheckedCarriage, window: Window) {
    this.carriage = carriage;
    this.window = window;
    this.#delayMaxMs = window.series(Number.NEGATIVE_INFINITY);
    this.#missed = window.series(0);
  }

  get timeline(): Timeline["tags"][number] {
    return { tag: this.carriage.tag, delayMaxMs: this.#delayMaxMs.map(roundedOrNull), missed: this.#missed };
  }

  noteDelay({ madeAtMs }: Item, delayMs: number): void {
    const step = this.window.stepOf(madeAtMs);
    this.#delayMaxMs[step] = Math.max(this.#delayMaxMs[step]!, delayMs);
  }

  noteMiss({ madeAtMs }: Item): void {
    this.#missed[this.window.stepOf(madeAtMs)]! += 1;
  }
}

/** Accounts for all that one robot and its site make of one tag. It goes by true times, not by what the ends believe. */
export class Flow {
  readonly #tag: Tag;
  /** By serial, oldest first. The scenario's limit on messages bounds it. */
  readonly #pending = new Map<number, Item>();
  readonly #delays = new Histogram();
  readonly #counts = Object.fromEntries(COUNTS.map((key) => [key, 0])) as Record<(typeof COUNTS)[number], number>;

  constructor(tag: Tag) {
    this.#tag = tag;
  }

  /** `flows` are all of that tag. */
  static report({ carriage, window }: Tag, flows: readonly Flow[]): TagReport {
    const sum = (key: (typeof COUNTS)[number]): number => flows.reduce((total, flow) => total + flow.#counts[key], 0);
    return {
      tag: carriage.tag,
      kind: carriage.kind,
      direction: carriage.direction,
      offered: sum("offered"),
      refused: sum("refused"),
      delivered: sum("delivered"),
      replaced: sum("replaced"),
      late: sum("late"),
      delayMs: Histogram.merged(flows.map((flow) => flow.#delays)).spread,
      offeredKbps: rounded((8 * sum("offeredBytes")) / window.durationMs),
      deliveredKbps: rounded((8 * sum("deliveredBytes")) / window.durationMs),
    };
  }

  /** Some item has not arrived, and `condition` holds for it. */
  awaits(condition: (item: Item) => boolean): boolean {
    for (const item of this.#pending.values()) if (condition(item)) return true;
    return false;
  }

  /** One that was made outside the window loads the link, and is not counted. */
  offer(item: Item, accepted: boolean): void {
    if (!this.#tag.window.has(item.madeAtMs)) return;
    this.#counts.offered += 1;
    this.#counts.offeredBytes += item.sizeBytes;
    if (accepted) this.#pending.set(item.serial, item);
    else this.#miss(item, "refused");
  }

  /** Gives the item, if it is counted. */
  arrive(serial: number, atMs: number): Item | undefined {
    const { kind } = this.#tag.carriage;
    if (kind === "command" || kind === "telemetry") this.#replaceBefore(serial, atMs);
    const item = this.#pending.get(serial);
    if (!item) return undefined;
    this.#pending.delete(serial);
    this.#delays.add(atMs - item.madeAtMs);
    this.#tag.noteDelay(item, atMs - item.madeAtMs);
    if (atMs > item.dueAtMs) {
      this.#miss(item, "late");
    } else {
      this.#counts.delivered += 1;
      this.#counts.deliveredBytes += item.sizeBytes;
    }
    return item;
  }

  /** The run is over. */
  close(): void {
    for (const item of this.#pending.values()) this.#miss(item, "late");
    this.#pending.clear();
  }

  /** A state that a newer one overtook in time has done no harm. One that waited out an outage has. */
  #replaceBefore(serial: number, atMs: number): void {
    for (const item of this.#pending.values()) {
      if (item.serial >= serial) return;
      this.#pending.delete(item.serial);
      if (atMs > item.dueAtMs) this.#miss(item, "late");
      else this.#counts.replaced += 1;
    }
  }

  #miss(item: Item, as: "refused" | "late"): void {
    this.#counts[as] += 1;
    this.#tag.noteMiss(item);
  }
}
