import type { LinkEvent, Picture, StatusEvent } from "@emberlink/link";
import type { FeedListener } from "@emberlink/link/console";
import type { RecordedEvent, Timed } from "@emberlink/link/recording";
import type { ReplayState } from "./controls.js";

/** A robot whose status is missing from so many rounds of them has left, as when a lone key's robot takes a new name. */
const ABSENT_ROUNDS = 4;
const COMMAND_SHOWN_MS = 2000;
const MAX_COMMAND_LENGTH = 120;

/** Passes recorded things to the console, dated on the recording's clock. Each seek starts a new one. */
export class Stage {
  readonly #listener: FeedListener;
  /** By robot, which is empty for a lone key's that has yet to come. */
  readonly #present = new Map<string, { readonly status: StatusEvent; readonly round: number }>();
  #round = 0;
  #command: Timed<ReplayState["command"]> | undefined;

  constructor(listener: FeedListener, backstory: readonly Timed<RecordedEvent>[]) {
    this.#listener = listener;
    listener.reset();
    for (const event of backstory) this.#show(event);
  }

  /** Takes every event that follows the backstory, in order. */
  show(event: Timed<RecordedEvent>): void {
    if (event.value.type === "status" && this.#present.get(event.value.robot ?? "")?.round === this.#round) {
      this.#round += 1;
      for (const [robot, { round }] of this.#present) if (round < this.#round - ABSENT_ROUNDS) this.#dismiss(robot);
    }
    this.#show(event);
  }

  /** Unless the receiver had taken it down again by now. */
  showPicture({ atMs, value }: Timed<Picture>): void {
    const status = this.#present.get(value.robot)?.status;
    const stream = status?.streams.find(({ name }) => name === value.stream);
    if (status && status.monotonicMs > atMs && !stream?.picture) return;
    this.#listener.picture({ ...value, monotonicMs: atMs });
  }

  commandAt(nowMs: number): ReplayState["command"] {
    return this.#command && nowMs - this.#command.atMs < COMMAND_SHOWN_MS ? this.#command.value : null;
  }

  #show({ atMs, value }: Timed<RecordedEvent>): void {
    if (value.type === "warning" || value.type === "skipped" || value.type === "receiver_dropout") return;
    if (value.type === "command") {
      const text = value.data === null ? value.name : `${value.name} ${JSON.stringify(value.data)}`;
      this.#command = { atMs, value: { robot: value.robot, text: text.slice(0, MAX_COMMAND_LENGTH) } };
      return;
    }
    const event = redated(value, atMs);
    if (event.type === "revoked") this.#present.delete(event.robot);
    if (event.type === "status") {
      if (event.robot !== null) this.#dismiss("");
      this.#present.set(event.robot ?? "", { status: event, round: this.#round });
    }
    // What became of a release is news for whoever gave it, and nobody who watches a replay did.
    if (event.type !== "outcome") this.#listener.event(event);
  }

  #dismiss(robot: string): void {
    if (this.#present.delete(robot)) this.#listener.event({ type: "revoked", robot });
  }
}

function redated(event: LinkEvent, atMs: number): LinkEvent {
  if ("atMs" in event) return { ...event, monotonicMs: atMs, atMs: atMs - event.ageMs };
  return "monotonicMs" in event ? { ...event, monotonicMs: atMs } : event;
}
