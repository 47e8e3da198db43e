import { isStale, older } from "../condition.js";
import type { Dated } from "../messages.js";
import { preferences } from "../preferences.js";
import type { PageSession } from "../session.js";
import { Hold, POLL_MS } from "./hold.js";
import { ARROW_KEYS, directionOf, padsPressingStop, stickAxes } from "./inputs.js";

/** Keys are chosen by their position, so that the four are together on any layout. */
const LETTER_KEYS = ["KeyW", "KeyA", "KeyS", "KeyD"];

/** What the page needs of a command's rule. */
export interface CommandTerms {
  /** The picture whose age limits it, or `null` for the first. */
  readonly stream: string | null;
  readonly duringStop?: boolean;
}

/** Works the drive and the stop, and judges whether the robot that is shown can be given a command. */
export class DriveController {
  /** The stream that is shown large. */
  shownStream: string | undefined;
  readonly drive: Hold;
  readonly #session: PageSession;
  #focused = true;
  #padsPressingStop: readonly number[] = [];

  constructor(session: PageSession) {
    this.#session = session;
    addEventListener("keydown", (event) => this.#handleKey(event));
    for (const type of ["blur", "focus"]) {
      addEventListener(type, () => {
        this.#focused = type === "focus";
      });
    }
    // While the browser's menu is open it takes Esc and the next tap, so neither would stop the robot.
    addEventListener("contextmenu", (event) => session.canStop && event.preventDefault());
    setInterval(() => this.#pollStopButton(), POLL_MS);
    this.drive = new Hold(session, {
      name: "drive",
      allowed: () => this.mayCommand && !this.obstacle,
      scale: () => preferences.speed.value,
      readGamepad: ({ axes }) => stickAxes(axes[0], axes[1]),
      send: (robot, { x: turn, y: forward }, gesture) =>
        session.send({ type: "drive", robot, gesture, forward, turn, ...this.prepare(session.robotRow!.drive!) }),
      halt: (robot) => session.send({ type: "halt", robot }),
    });
  }

  /** Why the robot that is shown cannot be driven now, whoever has control. */
  get obstacle(): string | undefined {
    const terms = this.#session.robotRow?.drive;
    return terms ? this.motionObstacle(terms) : "The receiver is gone";
  }

  get holder(): "you" | "other" | undefined {
    return this.#session.lease?.holder;
  }

  /** In the demo nothing can come to harm, so a command takes control by itself. */
  get mayCommand(): boolean {
    return this.holder === "you" || (this.holder === undefined && this.#session.hello?.mode === "demo");
  }

  get attended(): boolean {
    return this.#focused && !document.hidden;
  }

  /** Why the robot that is shown cannot be given such a command now, whoever has control. */
  commandObstacle({ duringStop }: Pick<CommandTerms, "duringStop">): string | undefined {
    const { live, robotRow: robot, unsentStops } = this.#session;
    if (!live || !robot) return "The receiver is gone";
    if (!duringStop && (robot.stop || unsentStops.value.length > 0)) return "A stop holds";
    if (robot.link !== "up") return robot.closeReason ? "The link is closed" : "The link is lost";
    return undefined;
  }

  /** A command that moves the robot also needs an operator who is looking at a fresh picture. */
  motionObstacle(terms: CommandTerms): string | undefined {
    const obstacle = this.commandObstacle(terms);
    if (obstacle) return obstacle;
    if (!this.attended) return "This window is not in focus";
    const seen = this.#seen(terms);
    if (seen === null) return "There is no whole picture";
    return seen && isStale(seen, this.#session.nowMs) ? "The picture is stale" : undefined;
  }

  /** Call just before sending a command. It takes control in the demo, and returns the command's times. */
  prepare(terms: CommandTerms): { madeAtMs: number; pictureAgeMaxMs: number | null } {
    const session = this.#session;
    if (this.holder === undefined) session.send({ type: "take", robot: session.robot! });
    const seen = this.#seen(terms);
    return { pictureAgeMaxMs: seen ? Math.max(0, session.nowMs - seen.earliestMs) : null, madeAtMs: session.madeAtMs };
  }

  /** Stops the robot that is shown, or all robots in the fleet view. */
  stop(): void {
    this.#session.stop(this.#session.subject || null);
    this.drive.drop();
  }

  /**
   * Returns the capture time of the older of two pictures: the one that is shown large, and the one named by the
   * command's rule. Returns `undefined` for a robot with no camera.
   */
  #seen(terms: CommandTerms): Dated | null | undefined {
    const { name, streams } = this.#session.robotRow!;
    const primary = streams.find((stream) => stream.name === terms.stream) ?? streams[0];
    const hasCamera = primary !== undefined && (primary.camera !== "none" || primary.format !== null);
    const seen = streams
      .filter((stream) => (stream === primary ? hasCamera : stream.name === this.shownStream))
      .map((stream) => this.#session.pictureStore.get({ robot: name, stream: stream.name })?.captured ?? null);
    if (seen.length === 0) return undefined;
    return seen.reduce(older);
  }

  #handleKey(event: KeyboardEvent): void {
    if (event.key === "Escape" && !event.repeat) this.stop();
    const direction = directionOf(event, LETTER_KEYS) ?? directionOf(event, ARROW_KEYS);
    if (!direction || !this.mayCommand) return;
    event.preventDefault();
    if (!event.repeat) this.drive.press(event.code, direction, event);
  }

  #pollStopButton(): void {
    const before = this.#padsPressingStop;
    this.#padsPressingStop = padsPressingStop();
    if (this.#padsPressingStop.some((index) => !before.includes(index))) this.stop();
  }
}
