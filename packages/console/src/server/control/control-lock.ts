import type { DeclaredCommand, OutcomeEvent } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { BackendControls } from "../backend.js";
import type { LeaseRow } from "../messages.js";
import { unlessRefused } from "../unless-refused.js";
import type { ViewerMessage } from "../viewer-message.js";
import { DriveGesture } from "./drive-gesture.js";
import { ZERO_SPEED, ZeroSpeedRepeater } from "./zero-speed-repeater.js";

const DRIVE = "drive";
/** A viewer loses control once it has been hidden, hung, gone or showing another robot for this long. A reload takes far less. */
export const LEASE_MS = 10_000;

/** One connection of a viewer. Its `id` stays the same across a reload. */
export interface Client {
  readonly id: string;
  readonly user: string;
}

export interface LockClock {
  nowMs(): number;
  /** Converts a time on this clock to the clock of a command's `madeAtMs`. */
  toMonotonicMs(atMs: number): number;
}

interface Lease {
  client: Client;
  renewedAtMs: number;
  /** The newest gesture, which may have ended. */
  gesture: DriveGesture | undefined;
  /** A command has gone to the robot since the last halt. */
  moving: boolean;
}

/** Lets one viewer at a time drive each robot, under a lease, and halts a moving robot whenever that viewer stops driving. */
export class ControlLock {
  readonly #controls: BackendControls;
  readonly #clock: LockClock;
  /** By robot, like `#repeaters`. Only a robot that declares the `drive` command has an entry in either. */
  readonly #leases = new Map<string, Lease>();
  readonly #repeaters = new Map<string, ZeroSpeedRepeater>();
  /** The robots that were given the latched stop because a halt failed, and have yet to confirm it. */
  readonly #stopping = new Set<string>();

  constructor(controls: BackendControls, clock: LockClock) {
    this.#controls = controls;
    this.#clock = clock;
  }

  ruleOf(robot: string): DeclaredCommand | undefined {
    return unlessRefused(() => this.#controls.commands(robot))?.find(({ name }) => name === DRIVE);
  }

  leasesFor(client: Client | undefined): LeaseRow[] {
    return [...this.#leases].map(([robot, { client: holder, gesture }]) => ({
      robot,
      holder: holder === client ? "you" : "other",
      fault:
        holder === client && gesture?.fault !== undefined ? { gesture: gesture.number, text: gesture.fault } : null,
    }));
  }

  /** A viewer's newest connection takes over its leases, so a reload or a reconnection keeps control. */
  handleConnect(client: Client): void {
    for (const [robot, lease] of this.#leases) {
      if (lease.client.id !== client.id || lease.client.user !== client.user) continue;
      this.#halt(robot, lease);
      Object.assign(lease, { client, renewedAtMs: this.#clock.nowMs(), gesture: undefined });
    }
  }

  /** Call while the viewer shows this robot in a visible window. */
  renewLease(client: Client, robot: string): void {
    const lease = this.#leases.get(robot);
    if (lease?.client === client) lease.renewedAtMs = this.#clock.nowMs();
  }

  /** The viewer keeps its leases until they expire. */
  handleDisconnect(client: Client): void {
    for (const [robot, lease] of this.#leases) if (lease.client === client) this.#halt(robot, lease);
  }

  take(client: Client, robot: string): void {
    if (!this.ruleOf(robot)) throw new EmberlinkError("not_allowed", `${robot} declares no "${DRIVE}" command`);
    const lease = this.#leases.get(robot);
    if (lease && lease.client !== client)
      throw new EmberlinkError("not_allowed", `another viewer has control of ${robot}`);
    if (!lease)
      this.#leases.set(robot, { client, renewedAtMs: this.#clock.nowMs(), gesture: undefined, moving: false });
  }

  leave(client: Client, robot: string): void {
    this.halt(client, robot);
    if (this.#leases.get(robot)?.client === client) this.#leases.delete(robot);
  }

  halt(client: Client, robot: string): void {
    const lease = this.#leases.get(robot);
    if (lease?.client === client) this.#halt(robot, lease);
  }

  drive(
    client: Client,
    { robot, gesture: number, forward, turn, madeAtMs, pictureAgeMaxMs }: Extract<ViewerMessage, { type: "drive" }>,
  ): void {
    const lease = this.#leases.get(robot);
    if (lease?.client !== client) throw new EmberlinkError("not_allowed", `take control of ${robot} before driving it`);
    if (lease.gesture?.number !== number)
      lease.gesture = new DriveGesture(number, madeAtMs, this.ruleOf(robot)?.budgetMs ?? 0);
    const { gesture } = lease;
    gesture.renew(madeAtMs, this.#clock.nowMs());
    if (gesture.fault) this.#halt(robot, lease);
    if (gesture.ended) return;
    const heldMs = Math.max(0, madeAtMs - gesture.startedAtMs);
    const options = { madeAtMs: this.#clock.toMonotonicMs(madeAtMs), pictureAgeMaxMs, heldMs };
    gesture.noteSent(this.#controls.command(robot, DRIVE, { forward, turn }, options));
    this.#repeaters.delete(robot);
    lease.moving = true;
  }

  handleOutcome(outcome: OutcomeEvent): void {
    if (outcome.of !== "command" || outcome.name !== DRIVE) return;
    this.#repeaters.get(outcome.robot)?.handleOutcome(outcome);
    const lease = this.#leases.get(outcome.robot);
    lease?.gesture?.handleOutcome(outcome, this.#clock.nowMs());
    if (lease?.gesture?.fault) this.#halt(outcome.robot, lease);
  }

  handleConfirmedStop(robot: string): void {
    this.#stopping.delete(robot);
  }

  /** Call about ten times a second. */
  tick(): void {
    const nowMs = this.#clock.nowMs();
    for (const [robot, repeater] of this.#repeaters) {
      repeater.tick(nowMs);
      if (repeater.finished) this.#repeaters.delete(robot);
    }
    for (const [robot, lease] of this.#leases) {
      lease.gesture?.handleTimeout(nowMs);
      if (lease.gesture?.fault) this.#halt(robot, lease);
      if (nowMs - lease.renewedAtMs > LEASE_MS) this.leave(lease.client, robot);
    }
  }

  /** True while a robot has been told to halt, and is not yet known to be at rest. */
  get busy(): boolean {
    return this.#stopping.size > 0 || [...this.#repeaters.values()].some(({ finished }) => !finished);
  }

  haltAll(): void {
    for (const [robot, lease] of this.#leases) this.#halt(robot, lease);
  }

  /** Call when no more commands can be sent. */
  giveUpRepeating(): void {
    for (const repeater of this.#repeaters.values()) repeater.giveUp();
  }

  #halt(robot: string, lease: Lease): void {
    if (lease.gesture) lease.gesture.ended = true;
    if (!lease.moving) return;
    lease.moving = false;
    const actions = {
      sendZeroSpeed: () => unlessRefused(() => this.#controls.command(robot, DRIVE, ZERO_SPEED, {})),
      latchStop: () => {
        this.#stopping.add(robot);
        unlessRefused(() => this.#controls.stop(robot));
      },
    };
    this.#repeaters.set(robot, new ZeroSpeedRepeater(this.ruleOf(robot), actions, this.#clock.nowMs()));
  }
}
