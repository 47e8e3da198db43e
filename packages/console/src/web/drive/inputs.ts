/** Each is from -1 to 1. Right and up are positive. */
export interface Axes {
  readonly x: number;
  readonly y: number;
}

export const CENTRE: Axes = { x: 0, y: 0 };
/** Up, left, down and right, which is the order of W A S D. */
export const DIRECTIONS = [
  { x: 0, y: 1 },
  { x: -1, y: 0 },
  { x: 0, y: -1 },
  { x: 1, y: 0 },
] as const;
export const ARROW_KEYS = ["ArrowUp", "ArrowLeft", "ArrowDown", "ArrowRight"] as const;

/** A stick at rest drifts by less than this, and a thumb that means to go straight strays by less. */
const DEAD_ZONE = 0.15;
/** B on an Xbox pad, and the circle on a PlayStation's. */
const STOP_BUTTON = 1;
const TEXT_FIELDS = "textarea, select, input:not([type=range], [type=checkbox], [type=radio], [type=button])";

/** Whether a key is meant for a field or for the browser, and so not for the robot. */
export function isTyping({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const inField = target instanceof HTMLElement && (target.isContentEditable || target.matches(TEXT_FIELDS));
  return inField || ctrlKey || metaKey || altKey;
}

/** `codes` are in the order of `DIRECTIONS`. */
export function directionOf(event: KeyboardEvent, codes: readonly string[]): Axes | undefined {
  return isTyping(event) ? undefined : DIRECTIONS[codes.indexOf(event.code)];
}

export function sumOf(all: readonly Axes[]): Axes {
  const sum = (axis: keyof Axes): number => all.reduce((total, each) => total + each[axis], 0);
  return { x: Math.max(-1, Math.min(1, sum("x"))), y: Math.max(-1, Math.min(1, sum("y"))) };
}

/** Takes a stick's deflection as screens and gamepads give it, with down positive. */
export function stickAxes(right = 0, down = 0): Axes {
  const beyondDeadZone = (axis: number): number =>
    (Math.sign(axis) * Math.max(0, Math.min(1, Math.abs(axis)) - DEAD_ZONE)) / (1 - DEAD_ZONE);
  return { x: beyondDeadZone(right), y: beyondDeadZone(-down) };
}

export function isCentred({ x, y }: Axes): boolean {
  return x === 0 && y === 0;
}

/** A pad of unknown layout may have a throttle where the stick should be, so it is not used. */
export function gamepads(): Gamepad[] {
  return (navigator.getGamepads?.() ?? []).filter(
    (pad): pad is Gamepad => pad?.connected === true && pad.mapping === "standard",
  );
}

/** The indices of the pads whose stop button is down. */
export function padsPressingStop(): number[] {
  return gamepads().flatMap(({ index, buttons }) => (buttons[STOP_BUTTON]?.pressed ? index : []));
}

/** A key's code, or a pointer's id. */
export type InputId = string | number;

/** What the operator is holding for one command: keys, a place on the screen, or part of a gamepad. */
export class Inputs {
  readonly #readGamepad: (pad: Gamepad) => Axes;
  readonly #held = new Map<InputId, Axes>();
  /** The pads that have been seen at rest since the last `drop`. */
  readonly #centred = new Set<number>();

  constructor(readGamepad: (pad: Gamepad) => Axes) {
    this.#readGamepad = readGamepad;
  }

  press(by: InputId, axes: Axes): void {
    this.#held.set(by, axes);
  }

  /** Does nothing for an input that is not held. */
  move(by: InputId, axes: Axes): void {
    if (this.#held.has(by)) this.#held.set(by, axes);
  }

  /** Returns whether that input was held. */
  release(by: InputId): boolean {
    return this.#held.delete(by);
  }

  /** Ignores whatever is held until it is pressed again, so that a robot never starts moving by itself. */
  drop(): void {
    this.#held.clear();
    this.#centred.clear();
  }

  /** Returns `undefined` if nothing is held. Opposite keys give zeros. */
  read(): Axes | undefined {
    // Two keys for one direction count once.
    if (this.#held.size > 0) return sumOf([...new Set(this.#held.values())]);
    for (const pad of gamepads()) {
      const axes = this.#readGamepad(pad);
      if (isCentred(axes)) this.#centred.add(pad.index);
      else if (this.#centred.has(pad.index)) return axes;
    }
    return undefined;
  }
}
