import type { PageSession } from "../session.js";
import { type Axes, CENTRE, type InputId, Inputs } from "./inputs.js";

export const POLL_MS = 25;
const REPEAT_MS = 100;
/** After the page has been stalled for this long, a key's release may still be queued, and a queued press is out of date. */
export const MAX_LAG_MS = 500;
/** After each of these events a control's release may never be reported, or the screen may be out of date. */
const INTERRUPTIONS = [
  ...["blur", "focus", "pagehide", "contextmenu", "dragstart"],
  ...["gamepaddisconnected", "error", "unhandledrejection"],
];
const PORTRAIT = matchMedia("(orientation: portrait)");

/** A command that is repeated while its control is held. */
export interface HeldCommand {
  readonly name: string;
  /** Whether the robot that is shown may be given it now. */
  allowed(): boolean;
  /** What full deflection is sent as. */
  scale(): number;
  readGamepad(pad: Gamepad): Axes;
  send(robot: string, axes: Axes, gesture: number): void;
  halt(robot: string): void;
}

/** Counts the page's unbroken holds, of any command. */
let gestures = 0;

/** Repeats a command while its inputs are held, and halts it when they are released or may no longer be trusted. */
export class Hold {
  readonly #session: PageSession;
  readonly #command: HeldCommand;
  readonly #inputs: Inputs;
  readonly #closing = new AbortController();
  readonly #timer = setInterval(() => this.#poll(), POLL_MS);
  #moving: { readonly robot: string; readonly axes: Axes; readonly sentAtMs: number } | undefined;
  #gesture = 0;
  #polledAtMs = 0;

  constructor(session: PageSession, command: HeldCommand) {
    this.#session = session;
    this.#command = command;
    this.#inputs = new Inputs((pad) => command.readGamepad(pad));
    const { signal } = this.#closing;
    // While this key is down, macOS reports no other key's release.
    addEventListener("keydown", ({ key }) => key === "Meta" && this.drop(), { signal });
    addEventListener("keyup", ({ code }) => this.release(code), { signal });
    for (const type of INTERRUPTIONS) addEventListener(type, () => this.drop(), { signal });
    // A release counts wherever the pointer is. With two mouse buttons down, the first one's release comes only as a move.
    for (const type of ["pointerup", "pointercancel", "pointermove"] as const)
      addEventListener(type, ({ pointerId, buttons }) => (buttons & 1) === 0 && this.release(pointerId), { signal });
    document.addEventListener("visibilitychange", () => this.drop(), { signal });
    // On a screen that turns, a still finger is suddenly somewhere else. Only `screen` reports half a turn.
    for (const source of [PORTRAIT, screen.orientation])
      source?.addEventListener("change", () => this.drop(), { signal });
  }

  /** What was last sent. */
  get axes(): Axes {
    return this.#moving?.axes ?? CENTRE;
  }

  /** What is held, before it is scaled, or `undefined` if nothing is being sent. */
  get deflection(): Axes | undefined {
    return this.#moving && this.#inputs.read();
  }

  /** Why the server ended the last gesture, if it did. */
  get fault(): string | undefined {
    const { name } = this.#command;
    return this.#session.lease?.faults.find((fault) => fault.name === name && fault.gesture === this.#gesture)?.text;
  }

  press(by: InputId, axes: Axes, { timeStamp }: Event): void {
    // A poll after a stall drops all inputs, so it must come before this one is added.
    this.#poll();
    if (performance.now() - timeStamp < MAX_LAG_MS) this.#inputs.press(by, axes);
    this.#poll();
  }

  /** An input that has been dropped stays so, however it moves. */
  move(by: InputId, axes: Axes): void {
    this.#inputs.move(by, axes);
  }

  release(by: InputId): void {
    if (this.#inputs.release(by)) this.#poll();
  }

  /** Halts, and ignores whatever is held until it is pressed again. */
  drop(): void {
    this.#inputs.drop();
    this.#rest();
  }

  close(): void {
    this.drop();
    clearInterval(this.#timer);
    this.#closing.abort();
  }

  #rest(): void {
    if (this.#moving) this.#command.halt(this.#moving.robot);
    this.#moving = undefined;
  }

  #poll(): void {
    const { robot, connection } = this.#session;
    const nowMs = connection.clock.now();
    const lagged = nowMs - this.#polledAtMs > MAX_LAG_MS;
    this.#polledAtMs = nowMs;
    const ended = this.#moving !== undefined && (this.#moving.robot !== robot || this.fault !== undefined);
    if (robot === undefined || lagged || ended || !this.#command.allowed()) {
      this.drop();
      return;
    }
    const held = this.#inputs.read();
    if (!held) {
      this.#rest();
      return;
    }
    const scaled = (axis: number): number => Math.round(100 * axis * this.#command.scale()) / 100;
    const axes = { x: scaled(held.x), y: scaled(held.y) };
    if (this.#moving && nowMs - this.#moving.sentAtMs < REPEAT_MS && !changesDirection(this.#moving.axes, axes)) return;
    if (!this.#moving) this.#gesture = ++gestures;
    this.#command.send(robot, axes, this.#gesture);
    this.#moving = { robot, axes, sentAtMs: nowMs };
  }
}

/** Such a change is sent at once. Sending every small move of a stick would flood a slow link. */
function changesDirection(a: Axes, b: Axes): boolean {
  return Math.sign(a.x) !== Math.sign(b.x) || Math.sign(a.y) !== Math.sign(b.y);
}
