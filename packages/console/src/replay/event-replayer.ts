import type { RecordedEvent, Timed } from "@emberlink/adapters/mcap";
import type { Picture, StatusEvent } from "@emberlink/link";
import { MAX_ROBOTS, RecentMap } from "@emberlink/protocol";
import type { BackendEvent, BackendListener } from "../server/backend.js";
import type { Command } from "./command-index.js";

/** A robot has left if its status is missing from this many rounds of statuses, as when it takes a new name. */
const ABSENT_ROUNDS = 4;
const COMMAND_SHOWN_MS = 2000;

/** Passes recorded events and pictures to the console, on the recording's clock. Each seek starts a new replayer. */
export class EventReplayer {
  readonly #listener: BackendListener;
  /** By robot. The name is empty while a receiver with a single key waits for its first robot. */
  readonly #present = new Map<string, { readonly status: StatusEvent; readonly round: number }>();
  /** The last command of each robot, oldest first. */
  readonly #commands = new RecentMap<string, Timed<Command>>(MAX_ROBOTS);
  readonly #setClock: (atMs: number) => void;
  #round = 0;

  /** `setClock` gets each event's time before the console gets the event, because some events carry no time. */
  constructor(
    listener: BackendListener,
    earlierEvents: readonly Timed<RecordedEvent>[],
    setClock: (atMs: number) => void,
  ) {
    this.#listener = listener;
    this.#setClock = setClock;
    listener.reset();
    for (const event of earlierEvents) this.#show(event);
  }

  /** Takes every event that follows `earlierEvents`, in order. */
  show(event: Timed<RecordedEvent>): void {
    if (event.value.type === "status" && this.#present.get(event.value.robot ?? "")?.round === this.#round) {
      this.#round += 1;
      for (const [robot, { round }] of this.#present) if (round < this.#round - ABSENT_ROUNDS) this.#removeRobot(robot);
    }
    this.#show(event);
  }

  /** Shows a picture with the ages that it had at `nowMs`, unless the receiver had withdrawn it by then. */
  showPicture({ atMs, value }: Timed<Picture>, nowMs: number): void {
    const status = this.#present.get(value.robot)?.status;
    const stream = status?.streams.find(({ name }) => name === value.stream);
    if (status && status.monotonicMs > atMs && !stream?.picture) return;
    const aged = (ageMs: number | null): number | null => (ageMs === null ? null : ageMs + nowMs - atMs);
    this.#listener.picture({
      ...value,
      monotonicMs: nowMs,
      pictureAgeMs: aged(value.pictureAgeMs),
      pictureAgeMaxMs: aged(value.pictureAgeMaxMs),
      strips: value.strips.map((strip) => ({ ...strip, ageMs: aged(strip.ageMs), ageMaxMs: aged(strip.ageMaxMs) })),
    });
  }

  /** Returns the robot's last command, or with `null` that of any robot, if it is recent. */
  commandAt(robot: string | null, nowMs: number): Timed<Command> | undefined {
    const command = robot === null ? this.#commands.values().at(-1) : this.#commands.get(robot);
    return command && nowMs - command.atMs < COMMAND_SHOWN_MS ? command : undefined;
  }

  #show({ atMs, value }: Timed<RecordedEvent>): void {
    if (value.type === "warning" || value.type === "skipped" || value.type === "receiver_dropout") return;
    // A replay lists what was done with the controls, and shows none to work.
    if (value.type === "controls") return;
    if (value.type === "command") {
      this.#commands.set(value.robot, { atMs, value });
      return;
    }
    this.#setClock(atMs);
    const event = redated(value, atMs);
    if (event.type === "revoked") this.#present.delete(event.robot);
    if (event.type === "status") {
      if (event.robot !== null) this.#removeRobot("");
      this.#present.set(event.robot ?? "", { status: event, round: this.#round });
    }
    // An outcome concerns the viewer who gave the release, and no viewer of a replay did.
    if (event.type !== "outcome") this.#listener.event(event);
  }

  #removeRobot(robot: string): void {
    if (this.#present.delete(robot)) this.#listener.event({ type: "revoked", robot });
  }
}

function redated(event: BackendEvent, atMs: number): BackendEvent {
  if ("atMs" in event) return { ...event, monotonicMs: atMs, atMs: atMs - event.ageMs };
  return "monotonicMs" in event ? { ...event, monotonicMs: atMs } : event;
}
