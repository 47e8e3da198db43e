import { ageOf, type Moment } from "../../../clock/peer-clock.js";
import { type Channel, type Peer, predatesMove, type RecordHandlers } from "../../../connection/channel.js";
import { RecentMap } from "../../../recent-map.js";
import { MAX_RECEIVERS } from "../../../wire/constants.js";
import type { CommandInbox } from "../../commands/command-inbox.js";
import { commandBudgetMs, pictureFault } from "../../commands/command-rules.js";
import type { Verdict } from "../../commands/records.js";
import { VerdictLog } from "../../commands/verdict-log.js";
import { coalescingKeyOf, isCommand, MAVLINK_RULE } from "../classification/coalescing.js";
import { type Effect, effectOf, makesSafer } from "../classification/effect.js";
import type { MavFrame } from "../framing/frame.js";
import { SignatureOrder } from "../framing/signature-order.js";
import type { MavlinkBodies, MavlinkRecord } from "../records.js";
import type { VehicleStop } from "../stop/vehicle-stop.js";
import { isDriving } from "../vehicle/control-input.js";
import { isGroundHeartbeat, type Vehicles } from "../vehicle/vehicles.js";
import type { ControlDeadman } from "./control-deadman.js";

const REMEMBERED_OPERATORS = MAX_RECEIVERS;
/** Twice the number of frames that an operator may have pending. */
const REMEMBERED_KEYS = 1024;
/** The same as for the command `drive`. It applies to a robot with a camera, unless the rule sets another limit. */
const DRIVING_PICTURE_AGE_MS = 2000;

/** A frame for the autopilot. Drop it if it cannot be written by `expiresAtMs`. */
export interface AutopilotFrame {
  readonly frame: Uint8Array;
  readonly expiresAtMs: number;
}

interface GroundInboxSetup {
  readonly commands: CommandInbox;
  readonly vehicles: Vehicles;
  readonly controls: ControlDeadman;
  readonly stop: VehicleStop;
  emit(frame: AutopilotFrame): void;
}

/** What has been delivered for one instance of an operator. */
class OperatorState {
  readonly verdicts = new VerdictLog("mavlink_verdicts");
  readonly newest = new RecentMap<string, number>(REMEMBERED_KEYS);
  lastCommand = -1;
  /** The number of the last command that made the vehicle safer. No earlier frame may move the vehicle after it. */
  lastRecovery = -1;
}

/** Decides which of the ground station's frames reach the autopilot. A frame in doubt is refused. */
export class GroundInbox implements Channel {
  readonly handlers: RecordHandlers<MavlinkBodies> = {
    mavlink_down: (record, { date }, nowMs) =>
      this.verdicts.judgeOnce(record.number, () => this.#judge(record, date(record.madeAt), nowMs)),
  };
  readonly #setup: GroundInboxSetup;
  readonly #operators = new RecentMap<string, OperatorState>(REMEMBERED_OPERATORS);
  readonly #signed = new SignatureOrder();
  #peer: Peer | undefined;
  #operator = new OperatorState();
  #heartbeat: MavFrame | undefined;

  constructor(setup: GroundInboxSetup) {
    this.#setup = setup;
  }

  get verdicts(): VerdictLog {
    return this.#operator.verdicts;
  }

  /** The last heartbeat of a ground station that was delivered. */
  get heartbeat(): MavFrame | undefined {
    return this.#heartbeat;
  }

  handleConnect(peer: Peer): void {
    this.#peer = peer;
    this.#operator = this.#operators.touch(peer.instance, () => new OperatorState());
  }

  #judge(record: MavlinkRecord<"mavlink_down">, made: Moment, nowMs: number): Verdict {
    const { commands, vehicles, controls, stop, emit } = this.#setup;
    const { number, frame } = record;
    const operator = this.#operator;
    const [key, effect] = [coalescingKeyOf(frame), effectOf(frame, vehicles)];
    const spareMs = commandBudgetMs(commands.ruleOf(MAVLINK_RULE)) - ageOf(made, nowMs).ageMaxMs;
    if (number < (operator.newest.get(key) ?? -1)) return "overtaken";
    operator.newest.set(key, number);
    const ordered = effect !== "none" && isCommand(frame);
    if ((ordered && number < operator.lastCommand) || (effect === "motion" && number < operator.lastRecovery))
      return "overtaken";
    const { deadmen, latch } = commands;
    // An unknown message may have nothing to do with steering, and must not hide that the sticks have stopped.
    const steers = effect === "motion" ? frame.name !== undefined : effect === "neutral" && !latch.held;
    // After a pause, a datagram may be read before the timer that is overdue.
    deadmen.handleTimeout(nowMs);
    const refusal = spareMs < 0 ? "late" : this.#refusalOf(record, effect, made);
    if (refusal) {
      controls.handleRefusal(frame, nowMs);
      if (steers) deadmen.handleRefusal(MAVLINK_RULE);
      return refusal;
    }
    if (!this.#signed.admit(frame, nowMs)) return "overtaken";

    if (ordered) operator.lastCommand = number;
    if (ordered && makesSafer(effect)) operator.lastRecovery = number;
    if (isGroundHeartbeat(frame)) this.#heartbeat = frame;
    if (steers) deadmen.feed(MAVLINK_RULE, made.earliestMs, nowMs);
    controls.handleDelivery(frame, nowMs);
    stop.handleGroundFrame(frame, effect, nowMs);
    emit({ frame: frame.bytes, expiresAtMs: nowMs + spareMs });
    return "delivered";
  }

  #refusalOf(record: MavlinkRecord<"mavlink_down">, effect: Effect, made: Moment): Verdict | undefined {
    const { commands, vehicles } = this.#setup;
    if (makesSafer(effect)) return undefined;
    if (predatesMove(made, this.#peer)) return "late";
    // The operator classified the frame for the vehicle that it shows. It may mean something else to this one.
    if (record.clash) return "absent";
    if (effect === "none") return undefined;
    if (commands.stoppedSince(made.earliestMs)) return "stopped";
    if (effect === "change") return undefined;
    const rule = commands.ruleOf(MAVLINK_RULE);
    const needsPicture = commands.hasCamera && isDriving(record.frame, vehicles);
    const maxPictureAgeMs = rule?.maxPictureAgeMs ?? (needsPicture ? DRIVING_PICTURE_AGE_MS : "off");
    return pictureFault({ ...rule, maxPictureAgeMs }, record);
  }
}
