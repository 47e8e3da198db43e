import { FrameWriter, fieldsOf, type MavFrame, OWN_COMPONENT } from "./frame.js";
import { PATIENCE_MS, type Progress, type Sighting, StopAttempt } from "./stop-attempt.js";
import type { StopAction } from "./stop-plan.js";
import type { Vehicle } from "./vehicles.js";

const NOW = Number.NEGATIVE_INFINITY;
const NEVER = Number.POSITIVE_INFINITY;
/** How often the timers of the attempts are checked while a stop holds. */
const TICK_MS = 100;
/** A vehicle that has been silent for this long when a stop comes is no longer this robot's. */
const FORGET_MS = 60_000;
/** For one vehicle and one stop. A pilot who goes through the modes has been reported by then. */
const MAX_ALERTS = 8;
const COMMAND_LONG_BYTES = 33;
/** The state of several vehicles is the first of these that one of them is in. */
const WORST_FIRST = ["refused", "silent", "commanded", "obeyed"] as const;

export interface StopAlert {
  /** `null` if no autopilot has been heard. */
  readonly system: number | null;
  readonly vehicle: Progress["state"];
  readonly text: string;
}

export interface VehicleStopSetup {
  readonly action: StopAction | "none";
  /** The id of the stop that holds. One that holds from the start was restored. */
  heldStop(): string | undefined;
  /** The system id to send as. ArduPilot can be set to hear only its ground station's. */
  groundSystem(): number;
  send(frame: Uint8Array, nowMs: number): void;
  report(state: Progress["state"] | "ignored"): void;
  alert(alert: StopAlert, nowMs: number): void;
}

interface HeldStop {
  readonly id: string;
  readonly startMs: number;
  /** By system. */
  readonly attempts: Map<number, StopAttempt>;
  /** By system: the texts of the alerts that were raised. */
  readonly alerted: Map<number | null, Set<string>>;
  reported: Progress["state"] | "ignored" | undefined;
}

/** Carries a stop on to every vehicle that is heard, and reports whether they obey. A release sends nothing. */
export class VehicleStop {
  readonly #setup: VehicleStopSetup;
  readonly #restoredId: string | undefined;
  readonly #writer = new FrameWriter();
  /** By system. Its id is one byte, which bounds them. */
  readonly #sightings = new Map<number, Sighting & Pick<MavFrame, "version">>();
  #stop: HeldStop | undefined;
  #tickAtMs = NEVER;
  /** The time of the current call, for the frames that the attempts send. */
  #nowMs = 0;

  constructor(setup: VehicleStopSetup) {
    this.#setup = setup;
    this.#restoredId = setup.heldStop();
  }

  get timerAtMs(): number {
    return this.#setup.heldStop() === this.#stop?.id ? this.#tickAtMs : NOW;
  }

  /** `vehicle` is given if the frame is an autopilot's heartbeat. Tells whether the frame was only for this robot. */
  handleFrame(frame: MavFrame, vehicle: Vehicle | undefined, madeAtMs: number, nowMs: number): boolean {
    const { system, component, version, name } = frame;
    const known = this.#sightings.get(system);
    const fromAutopilot = known?.vehicle.component === component;
    let own = false;
    if (vehicle && vehicle.airframe !== "fixed") {
      const signed = frame.signature !== undefined;
      this.#sightings.set(system, { vehicle, version, signed, heardAtMs: madeAtMs, flight: known?.flight });
    } else if (name === "EXTENDED_SYS_STATE" && fromAutopilot) {
      const fields = fieldsOf(frame);
      const flight = { vtol: fields.getUint8(0), landed: fields.getUint8(1), heardAtMs: madeAtMs };
      this.#sightings.set(system, { ...known, flight });
    } else if (name === "COMMAND_ACK" && fromAutopilot) {
      const fields = fieldsOf(frame);
      own = fields.getUint8(9) === OWN_COMPONENT;
      // MAVLink 1 does not say whom an acknowledgement is for.
      if (own || fields.getUint8(9) === 0)
        this.#stop?.attempts.get(system)?.handleAcknowledgement(fields.getUint16(0, true), fields.getUint8(2), nowMs);
    } else {
      return false;
    }
    this.#advance(nowMs);
    return own;
  }

  handleTimeout(nowMs: number): void {
    if (nowMs >= this.timerAtMs) this.#advance(nowMs);
  }

  #advance(nowMs: number): void {
    const { action, heldStop, report } = this.#setup;
    const id = heldStop();
    this.#nowMs = nowMs;
    if (id !== this.#stop?.id) this.#stop = id === undefined ? undefined : this.#begin(id, nowMs);
    const stop = this.#stop;
    this.#tickAtMs = stop && action !== "none" ? nowMs + TICK_MS : NEVER;
    if (!stop) return;
    const state = action === "none" ? "ignored" : this.#advanceAttempts(stop, action, nowMs);
    if (state !== stop.reported) report(state);
    stop.reported = state;
  }

  #begin(id: string, nowMs: number): HeldStop {
    for (const [system, { heardAtMs }] of this.#sightings)
      if (nowMs - heardAtMs > FORGET_MS) this.#sightings.delete(system);
    return { id, startMs: nowMs, attempts: new Map(), alerted: new Map(), reported: undefined };
  }

  #advanceAttempts(stop: HeldStop, action: StopAction, nowMs: number): Progress["state"] {
    if (this.#sightings.size === 0 && nowMs - stop.startMs >= PATIENCE_MS)
      this.#alert(
        stop,
        { system: null, vehicle: "silent", text: "No autopilot is heard, so none was commanded" },
        nowMs,
      );
    const states = [...this.#sightings].map(([system, sighting]) => {
      const send = (id: number, params: readonly number[]): void => this.#sendCommand(system, id, params);
      const attempt =
        stop.attempts.get(system) ?? new StopAttempt(action, stop.id === this.#restoredId, send, stop.startMs);
      stop.attempts.set(system, attempt);
      const { state, trouble } = attempt.advance(sighting, nowMs);
      if (trouble) this.#alert(stop, { system, vehicle: state, text: `Vehicle ${system} ${trouble}` }, nowMs);
      return state;
    });
    return WORST_FIRST.find((state) => states.includes(state)) ?? "silent";
  }

  #alert({ alerted }: HeldStop, alert: StopAlert, nowMs: number): void {
    const texts = alerted.get(alert.system) ?? new Set();
    if (texts.has(alert.text) || texts.size >= MAX_ALERTS) return;
    alerted.set(alert.system, texts.add(alert.text));
    this.#setup.alert(alert, nowMs);
  }

  #sendCommand(system: number, id: number, params: readonly number[]): void {
    const { vehicle, version } = this.#sightings.get(system)!;
    const payload = new Uint8Array(COMMAND_LONG_BYTES);
    const fields = new DataView(payload.buffer);
    for (const [index, param] of params.entries()) fields.setFloat32(4 * index, param, true);
    fields.setUint16(28, id, true);
    payload.set([system, vehicle.component], 30);
    const from = { version, system: this.#setup.groundSystem(), component: OWN_COMPONENT };
    this.#setup.send(this.#writer.write("COMMAND_LONG", payload, from), this.#nowMs);
  }
}
