import { RecentMap } from "../../recent-map.js";
import type { CommandRecord, VehicleState } from "./records.js";

const REMEMBERED_STOPS = 64;

/** The robot's stop. A later stop replaces an earlier one, so that a release of the earlier one clears nothing. */
export class StopLatch {
  /** Copies of these may still be under way, and must not latch again. */
  readonly #released = new RecentMap<string, true>(REMEMBERED_STOPS);
  readonly #announce: (record: CommandRecord<"latch">) => void;
  #record: CommandRecord<"latch"> | undefined;

  /** `held` is the stop that an earlier run left. `announce` is called with the record after each change. */
  constructor(held: string | undefined, announce: (record: CommandRecord<"latch">) => void) {
    this.#announce = announce;
    if (held !== undefined)
      this.#record = { type: "latch", version: 0, id: held, holding: true, vehicle: undefined, released: undefined };
  }

  get held(): string | undefined {
    return this.#record?.holding ? this.#record.id : undefined;
  }

  get record(): CommandRecord<"latch"> | undefined {
    return this.#record;
  }

  /** Returns whether this stop is new. One that was `overtaken` in flight stops the robot, but replaces no other. */
  stop(id: string, overtaken: boolean): boolean {
    if (id === this.held || (overtaken && this.held !== undefined)) return false;
    // An operator that repeats a released stop has missed the release, and holds that stop until it is told.
    const released = this.#released.has(id);
    if (!released) this.#set(id, true);
    else if (this.held === undefined) this.#set(id, false);
    else this.#set(this.held, true, this.#record!.vehicle, id);
    return !released;
  }

  /** Returns whether `id` named the stop that held. */
  release(id: string): boolean {
    if (id !== this.held) return false;
    this.#released.set(id, true);
    this.#set(id, false);
    return true;
  }

  /** Announces the state under a new version, so that the operator knows that it is current. */
  restate(): void {
    if (this.#record) this.#set(this.#record.id, this.#record.holding, this.#record.vehicle);
  }

  /** Records an autopilot's response to the stop that holds. */
  reportVehicle(vehicle: VehicleState): void {
    if (this.held !== undefined && vehicle !== this.#record?.vehicle) this.#set(this.held, true, vehicle);
  }

  #set(id: string, holding: boolean, vehicle?: VehicleState, released?: string): void {
    this.#record = { type: "latch", version: (this.#record?.version ?? -1) + 1, id, holding, vehicle, released };
    this.#announce(this.#record);
  }
}
