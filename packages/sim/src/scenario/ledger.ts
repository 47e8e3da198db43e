import { Flow, Tag } from "./flow.js";
import { type EventReport, rounded, type TagReport, type Timeline } from "./report.js";
import type { CheckedCarriage } from "./scenario.js";
import type { Window } from "./window.js";

/** Something that was handed over at the far end. For a request, that is its answer at the robot. */
export interface Arrival {
  readonly robot: string;
  readonly tag: string;
  /** As `submit` gave it. */
  readonly id: number;
  readonly madeAtMs: number;
  readonly arrivedAtMs: number;
  readonly eventId?: string;
}

/** The accounts of a whole run: a flow for each robot and tag, and the first arrival for each event. */
export class Ledger {
  readonly #window: Window;
  readonly #tags = new Map<string, { readonly tag: Tag; readonly flows: Map<string, Flow> }>();
  readonly #events = new Map<string, { readonly atMs: number; first?: Arrival }>();

  constructor(window: Window) {
    this.#window = window;
  }

  get tagCount(): number {
    return this.#tags.size;
  }

  get timeline(): Timeline["tags"] {
    return [...this.#tags.values()].map(({ tag }) => tag.timeline);
  }

  get events(): EventReport[] {
    return [...this.#events]
      .sort(([, a], [, b]) => a.atMs - b.atMs)
      .map(([id, { atMs, first }]) => {
        if (!first) return { id, atMs: rounded(atMs), first: null };
        const { robot, tag, arrivedAtMs } = first;
        const times = { arrivedAtMs: rounded(arrivedAtMs), delayMs: rounded(arrivedAtMs - atMs) };
        return { id, atMs: rounded(atMs), first: { robot, tag, ...times } };
      });
  }

  carriageOf(tag: string): CheckedCarriage | undefined {
    return this.#tags.get(tag)?.tag.carriage;
  }

  /** Opens it if need be. */
  flowOf(robot: string, carriage: CheckedCarriage): Flow {
    const entry = this.#tags.get(carriage.tag) ?? { tag: new Tag(carriage, this.#window), flows: new Map() };
    this.#tags.set(carriage.tag, entry);
    if (!entry.flows.has(robot)) entry.flows.set(robot, new Flow(entry.tag));
    return entry.flows.get(robot)!;
  }

  /** Only its first time counts. */
  noteEvent(id: string, atMs: number): void {
    if (!this.#events.has(id)) this.#events.set(id, { atMs });
  }

  /** Gives nothing for what was made outside the window. Robots may be told of in any order. */
  arrive(robot: string, tag: string, serial: number, arrivedAtMs: number): Arrival | undefined {
    const item = this.#tags.get(tag)?.flows.get(robot)?.arrive(serial, arrivedAtMs);
    if (!item) return undefined;
    const { madeAtMs, eventId } = item;
    const arrival = { robot, tag, id: serial, madeAtMs, arrivedAtMs, ...(eventId !== undefined && { eventId }) };
    const event = eventId === undefined ? undefined : this.#events.get(eventId);
    if (event && !(event.first && event.first.arrivedAtMs <= arrivedAtMs)) event.first = arrival;
    return arrival;
  }

  /** Something that is counted may yet arrive. */
  unsettled(nowMs: number): boolean {
    return [...this.#tags.values()].some(({ tag, flows }) => {
      // An alert is never dropped for being late, so its delay is worth waiting for.
      const evenLate = tag.carriage.kind === "alert" && nowMs <= this.#window.patientUntilMs;
      return [...flows.values()].some((flow) => flow.awaits(({ dueAtMs }) => evenLate || nowMs <= dueAtMs));
    });
  }

  close(): void {
    for (const { flows } of this.#tags.values()) for (const flow of flows.values()) flow.close();
  }

  /** Of one robot, or of all together. */
  tags(robot?: string): TagReport[] {
    return [...this.#tags.values()].flatMap(({ tag, flows }) => {
      if (robot === undefined) return [Flow.report(tag, [...flows.values()])];
      return flows.has(robot) ? [Flow.report(tag, [flows.get(robot)!])] : [];
    });
  }
}
