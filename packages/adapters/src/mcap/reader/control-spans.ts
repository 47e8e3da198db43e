import { MAX_ROBOTS, RecentMap } from "@emberlink/protocol";
import type { RecordedEvent, Timed } from "../format.js";
import type { Damage } from "./contents.js";

const MAX_SPANS = 100_000;
/** A command counts as driving until the next or a stop, but for no longer than the default deadman allows. */
const MAX_COMMAND_MS = 1000;
/** A program has no control to give up, so its span ends once it has not driven for this long. */
const PROGRAM_IDLE_MS = 10_000;

/** A time in which one user had control of a robot, or in which a program drove it. */
export interface ControlSpan {
  readonly robot: string;
  /** `null` for a client of the receiver's socket. */
  readonly user: string | null;
  readonly fromMs: number;
  toMs: number;
  /** The `reason` of the audit event that ended it, `damaged` if the file is there, or else `null`. */
  endReason: string | null;
  /** Whether a `drive` other than zeros was given in it. The robot may have refused it. */
  drove: boolean;
  drivingMs: number;
}

interface Open {
  readonly span: ControlSpan;
  /** When its last `drive` was given, unless that was zeros. */
  movingSinceMs: number | undefined;
}

/** Works out from a recording's events who had control of each robot, and who drove it. */
export class ControlSpans {
  /** In the order in which they began, after `finish`. */
  readonly list: ControlSpan[] = [];
  omitted = 0;
  /** By robot. There are no more of them than of spans. */
  readonly #users = new Map<string, Open>();
  readonly #programs = new Map<string, Open>();
  /** By robot: the driving since the last damage, until the end of that control says whose it was. */
  readonly #unnamed = new RecentMap<string, Open>(MAX_ROBOTS);
  /** The times at which the damage that is still ahead begins. */
  readonly #damageMs: number[];
  /** The time of the first event after the last damage. */
  #resumedAtMs: number | undefined;
  #endMs = 0;

  constructor(damage: readonly Damage[]) {
    this.#damageMs = damage.flatMap(({ part, fromMs = 0 }) => (part === "data" ? [fromMs] : []));
  }

  /** Takes every event, in order. */
  add({ atMs: exactMs, value: event }: Timed<RecordedEvent>): void {
    const atMs = Math.round(exactMs);
    // Those times are rounded down.
    while (exactMs >= (this.#damageMs[0] ?? Number.POSITIVE_INFINITY) + 1) this.#passDamage(atMs);
    this.#endMs = Math.max(this.#endMs, atMs);
    if (event.type === "command" && event.name === "drive") {
      const moving = isMotion(event.data);
      const open = isFromProgram(event) ? this.#programAt(event.robot, moving, atMs) : this.#userAt(event.robot);
      if (open) noteDrive(open, moving, atMs);
    } else if (event.type === "stop" && event.robot !== null) {
      for (const open of [this.#userAt(event.robot), this.#programs.get(event.robot)])
        if (open) noteDrive(open, false, atMs);
    } else if (event.type === "audit" && event.robot !== null) {
      if (event.action === "control_taken") {
        this.#endUser(event.robot, atMs, null);
        this.#begin(this.#users, opened(event.robot, event.user, atMs));
      } else if (event.action === "control_ended") {
        const open = this.#userAt(event.robot);
        if (open && !this.#users.has(event.robot))
          this.#begin(this.#users, { ...open, span: { ...open.span, user: event.user } });
        this.#endUser(event.robot, atMs, event.reason);
      }
    }
  }

  /** Call after the last event. */
  finish(): void {
    for (const robot of this.#users.keys()) this.#endUser(robot, this.#endMs, null);
    for (const open of this.#programs.values()) noteDrive(open, false, this.#endMs);
    this.list.sort((a, b) => a.fromMs - b.fromMs);
  }

  /** Returns the span of the user who had control at that time. A `robot` of `null` means the last to be taken. */
  holderAt(robot: string | null, atMs: number): (ControlSpan & { readonly user: string }) | undefined {
    const holds = (span: ControlSpan): span is ControlSpan & { readonly user: string } =>
      span.user !== null &&
      span.robot === (robot ?? span.robot) &&
      span.fromMs <= atMs &&
      (atMs < span.toMs || (span.endReason === null && span.toMs === this.#endMs));
    return this.list.findLast(holds);
  }

  /** Control may have changed hands in the damage, so what follows is not put down to the earlier user. */
  #passDamage(resumedAtMs: number): void {
    this.#damageMs.shift();
    for (const robot of this.#users.keys()) this.#endUser(robot, this.#endMs, "damaged");
    for (const robot of this.#unnamed.keys()) this.#unnamed.delete(robot);
    this.#resumedAtMs = resumedAtMs;
  }

  #userAt(robot: string): Open | undefined {
    const fromMs = this.#resumedAtMs;
    if (this.#users.has(robot) || fromMs === undefined) return this.#users.get(robot);
    return this.#unnamed.touch(robot, () => opened(robot, null, fromMs));
  }

  #programAt(robot: string, moving: boolean, atMs: number): Open | undefined {
    const open = this.#programs.get(robot);
    if (!moving || (open && atMs - (open.movingSinceMs ?? open.span.toMs) <= PROGRAM_IDLE_MS)) return open;
    if (open) noteDrive(open, false, atMs);
    return this.#begin(this.#programs, opened(robot, null, atMs));
  }

  #begin(opens: Map<string, Open>, open: Open): Open | undefined {
    opens.delete(open.span.robot);
    if (this.list.length >= MAX_SPANS) {
      this.omitted += 1;
      return undefined;
    }
    this.list.push(open.span);
    opens.set(open.span.robot, open);
    return open;
  }

  #endUser(robot: string, toMs: number, endReason: string | null): void {
    const open = this.#users.get(robot);
    if (!open) return;
    noteDrive(open, false, toMs);
    Object.assign(open.span, { toMs, endReason });
    this.#users.delete(robot);
  }
}

function opened(robot: string, user: string | null, fromMs: number): Open {
  const span = { robot, user, fromMs, toMs: fromMs, endReason: null, drove: false, drivingMs: 0 };
  return { span, movingSinceMs: undefined };
}

function noteDrive(open: Open, moving: boolean, atMs: number): void {
  const { span, movingSinceMs } = open;
  if (movingSinceMs !== undefined) {
    span.toMs = Math.min(atMs, movingSinceMs + MAX_COMMAND_MS);
    span.drivingMs += span.toMs - movingSinceMs;
  }
  span.drove ||= moving;
  open.movingSinceMs = moving ? atMs : undefined;
}

/** A halt is a section in which every value is zero, whatever its keys. */
function isMotion(data: unknown): boolean {
  return typeof data === "object" ? Object.values(data ?? {}).some((value) => value !== 0) : data !== 0;
}

/** Such a command needs no control of the robot, so it is not that of the user who has control. */
export function isFromProgram({ origin }: { readonly origin?: string }): boolean {
  return origin === "socket" || origin === "nats";
}
