import { isStale, older } from "../condition.js";
import type { Dated, LeaseRow, RobotRow } from "../messages.js";
import { preferences } from "../preferences.js";
import type { PageSession } from "../session.js";
import { type Direction, directionOf, type InputId, Inputs, type Motion, padsPressingStop } from "./inputs.js";

const POLL_MS = 25;
const REPEAT_MS = 100;
/** After the page has been stalled for this long, a key's release may still be queued, and a queued press is out of date. */
const MAX_LAG_MS = 500;
const ZERO_SPEED: Motion = { forward: 0, turn: 0 };
/** After each of these events a control's release may never be reported, or the screen may be out of date. */
const INTERRUPTIONS = ["pagehide", "contextmenu", "dragstart", "gamepaddisconnected", "error", "unhandledrejection"];

/** Turns the held controls into timestamped commands, for as long as the operator has a fresh picture. */
export class DriveController {
  /** The stream that is shown large. */
  shownStream: string | undefined;
  readonly #session: PageSession;
  readonly #inputs = new Inputs();
  #moving: { readonly robot: string; readonly motion: Motion; readonly sentAtMs: number } | undefined;
  /** Counts the unbroken holds of the controls. */
  #gesture = 0;
  #polledAtMs = 0;
  #focused = true;
  #padsPressingStop: readonly number[] = [];

  constructor(session: PageSession) {
    this.#session = session;
    addEventListener("keydown", (event) => this.#handleKey(event));
    addEventListener("keyup", ({ code }) => this.release(code));
    for (const type of ["blur", "focus"]) {
      addEventListener(type, () => {
        this.#focused = type === "focus";
        this.#dropInputs();
      });
    }
    for (const type of INTERRUPTIONS) addEventListener(type, () => this.#dropInputs());
    // While the browser's menu is open it takes Esc and the next tap, so neither would stop the robot.
    addEventListener("contextmenu", (event) => session.canStop && event.preventDefault());
    // A release counts wherever the pointer is. With two mouse buttons down, the first one's release comes only as a move.
    for (const type of ["pointerup", "pointercancel", "pointermove"] as const)
      addEventListener(type, ({ pointerId, buttons }) => (buttons & 1) === 0 && this.release(pointerId));
    document.addEventListener("visibilitychange", () => this.#dropInputs());
    setInterval(() => this.#poll(), POLL_MS);
  }

  /** The motion that was last sent. */
  get motion(): Motion {
    return this.#moving?.motion ?? ZERO_SPEED;
  }

  /** Why the robot that is shown cannot be driven now, whoever has control. */
  get obstacle(): string | undefined {
    const session = this.#session;
    const robot = session.robotRow;
    if (!session.live || !robot?.drive) return "The receiver is gone";
    if (robot.stop || session.unsentStops.value.length > 0) return "A stop holds";
    if (robot.link !== "up") return robot.closeReason ? "The link is closed" : "The link is lost";
    if (document.hidden || !this.#focused) return "This window is not in focus";
    const seen = this.#seen(robot);
    if (seen === null) return "There is no whole picture";
    return seen && isStale(seen, session.nowMs) ? "The picture is stale" : undefined;
  }

  get holder(): "you" | "other" | undefined {
    return this.#lease?.holder;
  }

  /** Why the server ended the last gesture, if it did. */
  get fault(): string | undefined {
    return this.#lease?.faults.find(({ name, gesture }) => name === "drive" && gesture === this.#gesture)?.text;
  }

  press(by: InputId, direction: Direction, { timeStamp }: Event): void {
    // A poll after a stall drops all inputs, so it must come before this one is added.
    this.#poll();
    if (performance.now() - timeStamp < MAX_LAG_MS) this.#inputs.press(by, direction);
    this.#poll();
  }

  release(by: InputId): void {
    if (this.#inputs.release(by)) this.#poll();
  }

  /** Stops the robot that is shown, or all robots in the fleet view. */
  stop(): void {
    this.#session.stop(this.#session.robot || null);
    this.#dropInputs();
  }

  get #lease(): LeaseRow | undefined {
    return this.#session.replica.leases.find(({ robot }) => robot === this.#session.robot);
  }

  /** In the demo nothing can come to harm, so a key takes control by itself. */
  get #mayDrive(): boolean {
    return this.holder === "you" || (this.holder === undefined && this.#session.hello?.mode === "demo");
  }

  /**
   * Returns the capture time of the older of two pictures: the one that is shown large, and the one named by the drive
   * rule. Returns `undefined` for a robot with no camera.
   */
  #seen({ name, streams, drive }: RobotRow): Dated | null | undefined {
    const primary = streams.find((stream) => stream.name === drive?.stream) ?? streams[0];
    const hasCamera = primary !== undefined && (primary.camera !== "none" || primary.format !== null);
    const seen = streams
      .filter((stream) => (stream === primary ? hasCamera : stream.name === this.shownStream))
      .map((stream) => this.#session.pictureStore.get({ robot: name, stream: stream.name })?.captured ?? null);
    if (seen.length === 0) return undefined;
    return seen.reduce(older);
  }

  #handleKey(event: KeyboardEvent): void {
    if (event.key === "Escape" && !event.repeat) this.stop();
    // While this key is down, macOS reports no other key's release.
    if (event.key === "Meta") this.#dropInputs();
    const direction = directionOf(event);
    if (!direction || !this.#mayDrive) return;
    event.preventDefault();
    if (!event.repeat) this.press(event.code, direction, event);
  }

  #dropInputs(): void {
    this.#inputs.drop();
    this.#rest();
  }

  #rest(): void {
    if (this.#moving) this.#session.send({ type: "halt", robot: this.#moving.robot });
    this.#moving = undefined;
  }

  #poll(): void {
    const session = this.#session;
    const nowMs = session.connection.clock.now();
    const lagged = nowMs - this.#polledAtMs > MAX_LAG_MS;
    this.#polledAtMs = nowMs;
    const before = this.#padsPressingStop;
    this.#padsPressingStop = padsPressingStop();
    if (this.#padsPressingStop.some((index) => !before.includes(index))) this.stop();

    const robot = session.robotRow;
    const ended = this.#moving !== undefined && (this.#moving.robot !== robot?.name || this.fault !== undefined);
    if (!robot || lagged || ended || !this.#mayDrive || this.obstacle) {
      this.#dropInputs();
      return;
    }
    const held = this.#inputs.read();
    if (!held) {
      this.#rest();
      return;
    }
    const scaled = (axis: number): number => Math.round(100 * axis * preferences.speed.value) / 100;
    const motion = { forward: scaled(held.forward), turn: scaled(held.turn) };
    if (this.#moving && nowMs - this.#moving.sentAtMs < REPEAT_MS && !changesDirection(this.#moving.motion, motion))
      return;
    if (!this.#moving) this.#gesture += 1;
    if (this.holder === undefined) session.send({ type: "take", robot: robot.name });
    const seen = this.#seen(robot);
    const pictureAgeMaxMs = seen ? Math.max(0, session.nowMs - seen.earliestMs) : null;
    const { madeAtMs } = session;
    session.send({ type: "drive", robot: robot.name, gesture: this.#gesture, ...motion, madeAtMs, pictureAgeMaxMs });
    this.#moving = { robot: robot.name, motion, sentAtMs: nowMs };
  }
}

/** Such a change is sent at once. Sending every small move of a stick would flood a slow link. */
function changesDirection(a: Motion, b: Motion): boolean {
  return Math.sign(a.forward) !== Math.sign(b.forward) || Math.sign(a.turn) !== Math.sign(b.turn);
}
