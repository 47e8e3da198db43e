import { MESSAGES } from "./catalogue.js";
import { COMMANDS } from "./effect.js";
import {
  type FlightState,
  isAutomatic,
  keepsObeying,
  needsFlightState,
  planStop,
  type StopAction,
  type StopCommand,
} from "./stop-plan.js";
import type { Vehicle } from "./vehicles.js";

/** Three heartbeats. A vehicle that has not obeyed by then is reported. */
export const PATIENCE_MS = 3000;
/** Five heartbeats. What an older one said is no ground for a command. */
const SILENCE_MS = 5000;
const REPEAT_MS = 500;
/** After an answer. It lets the answer to a second copy come, and a heartbeat that was already queued. */
const SETTLE_MS = 200;
/** How long a flight state is believed, how often it is asked for, and how long a command waits for it. */
const FLIGHT_STATE = { lifetimeMs: 2500, askEveryMs: 1000, waitMs: 300 } as const;
/** Of `MAV_RESULT`. */
const ACCEPTED = 0;
const IN_PROGRESS = 5;

/** What has been heard of one vehicle. */
export interface Sighting {
  readonly vehicle: Vehicle;
  readonly heardAtMs: number;
  readonly signed: boolean;
  readonly flight: (FlightState & { readonly heardAtMs: number }) | undefined;
}

export interface Progress {
  readonly state: "commanded" | "obeyed" | "refused" | "silent";
  /** What the operator must be told, as a sentence without its subject. */
  readonly trouble?: string;
}

/** PX4's HOLD may be flying to a place, and an unknown autopilot's modes may do anything. */
function isByHand(vehicle: Vehicle): boolean {
  return vehicle.family !== undefined && !isAutomatic(vehicle) && vehicle.mode !== "HOLD";
}

type Send = (id: number, params: readonly number[]) => void;

/**
 * Brings one vehicle to obey one stop. It never takes the vehicle from a pilot: once the vehicle has obeyed a command, or
 * someone else has chosen a mode, it is only watched.
 */
export class StopAttempt {
  readonly #action: StopAction;
  readonly #startMs: number;
  readonly #send: Send;
  readonly #refused = new Set<string>();
  /** The stop is older than the vehicle's mode may be, so a pilot may have chosen that mode in spite of it. */
  #pilotFirst: boolean;
  #watching = false;
  #modeAtFirstCommand: string | undefined;
  #open: { readonly command: StopCommand; readonly sinceMs: number; acceptedAtMs?: number } | undefined;
  /** It has obeyed a command, as opposed to being at rest already. */
  #obeyed = false;
  /** When the vehicle was last found in a phase in which it must not be commanded. */
  #heldBackAtMs = Number.NEGATIVE_INFINITY;
  #sendAtMs = Number.NEGATIVE_INFINITY;
  #askedAtMs = Number.NEGATIVE_INFINITY;
  #flightAwaitedSinceMs: number | undefined;

  /** A `restored` stop was given to an earlier run, which may have commanded the vehicle already. */
  constructor(action: StopAction, restored: boolean, send: Send, startMs: number) {
    this.#action = action;
    this.#pilotFirst = restored;
    this.#send = send;
    this.#startMs = startMs;
  }

  handleAcknowledgement(id: number, result: number, nowMs: number): void {
    const open = this.#open;
    if (open?.command.id !== id) return;
    if (result === ACCEPTED || result === IN_PROGRESS) {
      open.acceptedAtMs = nowMs;
      return;
    }
    this.#refused.add(open.command.name);
    this.#open = undefined;
    this.#sendAtMs = nowMs + SETTLE_MS;
  }

  /** Sends what is due. Call on each piece of news, and every so often. */
  advance(sighting: Sighting, nowMs: number): Progress {
    const { vehicle, heardAtMs } = sighting;
    if (nowMs - heardAtMs > SILENCE_MS) return { state: "silent", trouble: "sends no heartbeat" };
    const flight =
      nowMs - (sighting.flight?.heardAtMs ?? Number.NEGATIVE_INFINITY) <= FLIGHT_STATE.lifetimeMs
        ? sighting.flight
        : undefined;
    const awaitsFlight = needsFlightState(vehicle) && this.#askForFlightState(sighting, flight, nowMs);
    const plan = planStop(vehicle, flight, this.#action);
    const commands = plan.kind === "command" ? plan.commands : [];
    const next = commands.find(({ name }) => !this.#refused.has(name));

    this.#noteObedience(vehicle);
    if (awaitsFlight && !this.#watching) return { state: "commanded" };
    const inPlace = next?.proof === "mode" && next.name === vehicle.mode;
    if (plan.kind === "rest" || inPlace || this.#stillObeys(vehicle)) {
      // The mode may have changed between an earlier heartbeat and the stop.
      if (heardAtMs < this.#startMs && !this.#obeyed) return { state: "commanded" };
      this.#pilotFirst = true;
      const instead = this.#refused.size > 0 && vehicle.armed;
      return {
        state: "obeyed",
        ...(instead && { trouble: `refused ${this.#refusals}, and is in ${vehicle.mode} instead` }),
      };
    }
    if (plan.kind !== "command") [this.#pilotFirst, this.#heldBackAtMs] = [true, nowMs];
    if (plan.kind === "leave") return { state: "refused", trouble: `${plan.reason}, and is left alone` };
    if (this.#isPilots(sighting)) this.#watching = true;
    // A pilot may arm a vehicle that was at rest and fly it by hand. A mission that starts on it is still halted.
    const byHand = this.#pilotFirst && this.#modeAtFirstCommand === undefined && isByHand(vehicle);
    if (this.#watching || byHand)
      return {
        state: "refused",
        trouble: `was put in ${vehicle.mode} by a pilot, a program or a failsafe, and is left alone`,
      };
    if (plan.kind === "wait")
      return { state: "commanded", trouble: "is taking off, and will be commanded once it has climbed" };
    if (!next) return { state: "refused", trouble: `refused ${this.#refusals}, and is in ${vehicle.mode}` };
    // The take-off may have ended because a pilot took over, which only the next heartbeat shows.
    if (heardAtMs < this.#heldBackAtMs) return { state: "commanded" };
    return this.#command(next, sighting, nowMs);
  }

  get #refusals(): string {
    return [...this.#refused].join(" and ");
  }

  #noteObedience({ mode }: Vehicle): void {
    if (!this.#open) return;
    const { command, acceptedAtMs } = this.#open;
    if (command.proof === "mode" ? mode !== command.name : acceptedAtMs === undefined) return;
    this.#obeyed = true;
    this.#watching = true;
    this.#open = undefined;
  }

  /** Nothing tells what the modes of an unknown autopilot do, so its acknowledgement stands. */
  #stillObeys(vehicle: Vehicle): boolean {
    return this.#obeyed && (vehicle.family === undefined || keepsObeying(vehicle, this.#action));
  }

  /** Whether someone else has chosen the mode since the first command. */
  #isPilots({ vehicle, heardAtMs }: Sighting): boolean {
    if (this.#modeAtFirstCommand === undefined || isAutomatic(vehicle)) return false;
    const acceptedAtMs = this.#open?.acceptedAtMs ?? Number.POSITIVE_INFINITY;
    return vehicle.mode !== this.#modeAtFirstCommand || heardAtMs > acceptedAtMs + SETTLE_MS;
  }

  #command(command: StopCommand, { vehicle, heardAtMs, signed }: Sighting, nowMs: number): Progress {
    if (this.#open?.command.name !== command.name) {
      if (nowMs < this.#sendAtMs) return { state: "commanded" };
      this.#open = { command, sinceMs: nowMs };
    }
    const { sinceMs, acceptedAtMs } = this.#open;
    // Once it is accepted, only a later heartbeat can show that a repeat would not undo a pilot's choice.
    if (nowMs >= this.#sendAtMs && (acceptedAtMs === undefined || heardAtMs > acceptedAtMs + SETTLE_MS)) {
      this.#modeAtFirstCommand ??= vehicle.mode;
      this.#sendAtMs = nowMs + REPEAT_MS;
      this.#send(command.id, command.params);
    }
    if (nowMs - sinceMs < PATIENCE_MS) return { state: "commanded" };
    if (acceptedAtMs !== undefined)
      return { state: "refused", trouble: `accepts ${command.name}, but stays in ${vehicle.mode}` };
    const why = signed ? "; it signs its frames, and may ignore unsigned commands" : "";
    return { state: "silent", trouble: `does not answer the command ${command.name}${why}` };
  }

  /** Tells whether the answer is still worth waiting for. */
  #askForFlightState(sighting: Sighting, flight: FlightState | undefined, nowMs: number): boolean {
    const newestMs = Math.max(this.#askedAtMs, sighting.flight?.heardAtMs ?? Number.NEGATIVE_INFINITY);
    if (nowMs - newestMs >= FLIGHT_STATE.askEveryMs) {
      this.#askedAtMs = nowMs;
      this.#send(COMMANDS.none.REQUEST_MESSAGE, [MESSAGES.EXTENDED_SYS_STATE[0]]);
    }
    this.#flightAwaitedSinceMs = flight ? undefined : (this.#flightAwaitedSinceMs ?? nowMs);
    return nowMs - (this.#flightAwaitedSinceMs ?? Number.NEGATIVE_INFINITY) < FLIGHT_STATE.waitMs;
  }
}
