import type { Channel, Peer, RecordHandlers } from "../../connection/channel.js";
import type { CryptoSuite } from "../../crypto/crypto-suite.js";
import { EmberlinkError } from "../../error.js";
import { RecentMap } from "../../recent-map.js";
import { hex } from "../../wire/bytes.js";
import { MAX_COMMAND_NAMES } from "../../wire/constants.js";
import { checkName, checkNamedValue } from "../../wire/limits.js";
import { CommandOutbox, type Outcome } from "./command-outbox.js";
import type { Failsafe } from "./deadmen.js";
import type { OperatorStop } from "./operator-stop.js";
import { type CommandBodies, commandId, STOP_ID_BYTES } from "./records.js";

type Label = { readonly id: string } & ({ readonly name: string } | { readonly stop: string });

export type OperatorCommandEvent =
  ({ readonly type: "failsafe" } & Failsafe) | ({ readonly type: "outcome" } & Label & Outcome);

export interface Dated {
  readonly madeAtMs: number;
  readonly budgetMs?: number | undefined;
}

export interface Command extends Dated {
  readonly name: string;
  readonly json: string;
  /** For how long the operator had held the control by then. */
  readonly heldMs?: number | undefined;
  /**
   * Returns the bound on the picture's age when the command was made, or `undefined` if there was no picture. No name
   * means the first stream.
   */
  pictureAgeMaxMsOf(stream: string | undefined): number | undefined;
}

export function newStopId(crypto: CryptoSuite): string {
  return hex(crypto.randomBytes(STOP_ID_BYTES));
}

export interface OperatorCommandsSetup {
  /** This run of the operator. */
  readonly instance: string;
  readonly stop: OperatorStop;
  emit(event: OperatorCommandEvent): void;
}

/** The operator's end of commands and releases. It refuses at once what a stop or a clash rules out. */
export class OperatorCommands implements Channel {
  readonly outbox = new CommandOutbox();
  readonly parts = [this.outbox];
  readonly handlers: RecordHandlers<CommandBodies> = {
    // Records may be reordered or duplicated. A trip is emitted once, even if it has already ended.
    failsafe: (record) => {
      const { serial, name, reason, active } = record;
      const knownSerial = this.#failsafes.get(name)?.serial ?? -1;
      if (serial > knownSerial || (serial === knownSerial && !active)) this.#failsafes.set(name, record);
      if (serial > knownSerial) this.#setup.emit({ type: "failsafe", name, reason });
    },
  };
  readonly #setup: OperatorCommandsSetup;
  /** The last trip of each deadman in this run of the robot. */
  readonly #failsafes = new RecentMap<string, CommandBodies["failsafe"]>(2 * MAX_COMMAND_NAMES);
  #nextNumber = 0;
  #clash = false;

  constructor(setup: OperatorCommandsSetup) {
    this.#setup = setup;
  }

  /** The robot's deadmen that are tripped, as it last reported. */
  get failsafes(): Failsafe[] {
    return this.#failsafes.values().flatMap(({ name, reason, active }) => (active ? { name, reason } : []));
  }

  /** Returns the id that its outcome will have. */
  command({ name, json, heldMs, pictureAgeMaxMsOf, madeAtMs, budgetMs }: Command, nowMs: number): string {
    const { stop, emit } = this.#setup;
    checkName(name, "a command");
    const stream = this.outbox.streamOf(name);
    const picture = { stream: stream ?? "", pictureAgeMaxMs: pictureAgeMaxMsOf(stream) };
    checkNamedValue(name, json, "a command");
    const { id, number } = this.#next();
    const onOutcome = (outcome: Outcome): void => emit({ type: "outcome", id, name, ...outcome });
    const body = { type: "command", name, json, heldMs, ...picture } as const;
    if (stop.current && !this.outbox.passesStop(name)) onOutcome({ outcome: "refused", reason: "stopped" });
    else if (this.#clash) onOutcome({ outcome: "refused", reason: "clash" });
    else this.outbox.add({ number, body, madeAtMs, budgetMs, onOutcome }, nowMs);
    return id;
  }

  /** Returns the id that its outcome will have. */
  release(stopId: string, { madeAtMs, budgetMs }: Dated, nowMs: number): string {
    const { stop, emit } = this.#setup;
    if (typeof stopId !== "string" || stopId.length !== 2 * STOP_ID_BYTES || /[^0-9a-f]/.test(stopId))
      throw new EmberlinkError(
        "bad_input",
        `a release must name its "stop", by the id in the stop event or the status`,
      );
    const { id, number } = this.#next();
    let overdue = false;
    const onOverdue = (): void => {
      overdue = true;
      stop.handleReleaseOverdue(stopId);
    };
    const onOutcome = (outcome: Outcome): void => {
      if (outcome.outcome === "delivered") stop.handleRelease(stopId);
      if (overdue) stop.settleOverdueRelease(stopId, outcome.outcome !== "unknown");
      emit({ type: "outcome", id, stop: stopId, ...outcome });
    };
    if (stopId !== stop.current?.id) onOutcome({ outcome: "refused", reason: "wrong_stop" });
    else if (this.#clash) onOutcome({ outcome: "refused", reason: "clash" });
    else
      this.outbox.add(
        { number, body: { type: "release", stop: stopId }, madeAtMs, budgetMs, onOutcome, onOverdue },
        nowMs,
      );
    return id;
  }

  handleConnect({ isNewRun }: Peer): void {
    if (isNewRun) this.#failsafes.clear();
  }

  handleClash(clash: boolean): void {
    this.#clash = clash;
  }

  #next(): { id: string; number: number } {
    const number = this.#nextNumber++;
    return { id: commandId(this.#setup.instance, number), number };
  }
}
