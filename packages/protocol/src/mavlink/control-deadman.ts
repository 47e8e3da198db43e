import { FrameWriter, type MavFrame } from "./frame.js";
import type { Control } from "./neutral.js";

const NEVER = Number.POSITIVE_INFINITY;
/** A ground station's heartbeats come each second, so this much silence means that it or the link is gone. */
const SILENCE_MS = 1500;
/** How long ArduPilot keeps the last sticks or velocity, by default. After that there is nothing to take back. */
const AUTOPILOT_TIMEOUT_MS = 3000;
/** The oldest makes room, and is left to the autopilot's own timeout. */
const MAX_CONTROLS = 64;

interface Moving {
  readonly frame: MavFrame;
  readonly control: Control;
  readonly atMs: number;
}

/** Centres the sticks, or zeroes the velocity, when the frames that would have done so can no longer be expected. */
export class ControlDeadman {
  readonly #send: (frame: Uint8Array, nowMs: number) => void;
  readonly #writer = new FrameWriter();
  /** By subject: the last frame that was handed over, if it set the vehicle moving. */
  readonly #moving = new Map<string, Moving>();
  #heardAtMs = 0;

  constructor(send: (frame: Uint8Array, nowMs: number) => void) {
    this.#send = send;
  }

  get timerAtMs(): number {
    return this.#moving.size > 0 ? this.#heardAtMs + SILENCE_MS : NEVER;
  }

  /** Call for every frame that is handed over. */
  noteDelivery(subject: string, frame: MavFrame, control: Control | undefined, nowMs: number): void {
    this.#heardAtMs = nowMs;
    this.#moving.delete(subject);
    if (!control || control.neutral) return;
    const [oldest] = this.#moving.set(subject, { frame, control, atMs: nowMs }).keys();
    if (this.#moving.size > MAX_CONTROLS) this.#moving.delete(oldest!);
  }

  handleTimeout(nowMs: number): void {
    if (nowMs >= this.timerAtMs) this.tripAll(nowMs);
  }

  tripAll(nowMs: number): void {
    for (const subject of this.#moving.keys()) this.trip(subject, nowMs);
  }

  /** The frame goes in the ground station's name, since ArduPilot takes sticks from no one else. */
  trip(subject: string, nowMs: number): void {
    const moving = this.#moving.get(subject);
    this.#moving.delete(subject);
    if (!moving || nowMs - moving.atMs > AUTOPILOT_TIMEOUT_MS) return;
    this.#send(this.#writer.write(moving.frame.name!, moving.control.neutralPayload, moving.frame), nowMs);
  }
}
