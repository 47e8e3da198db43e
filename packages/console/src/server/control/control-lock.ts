import type { DeclaredCommand } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { BackendControls } from "../backend.js";
import type { LeaseRow } from "../messages.js";
import { unlessRefused } from "../unless-refused.js";
import type { ViewerMessage } from "../viewer-message.js";
import { type CommandClock, Motions } from "./motions.js";

const DRIVE = "drive";
/** A viewer loses control once it has been hidden, hung, gone or showing another robot for this long. A reload takes far less. */
export const LEASE_MS = 10_000;

/** One connection of a viewer. Its `id` stays the same across a reload. */
export interface Client {
  readonly id: string;
}

interface Lease {
  client: Client;
  renewedAtMs: number;
}

/** Lets one viewer at a time drive each robot, under a lease, and halts a moving robot whenever that viewer stops driving. */
export class ControlLock {
  readonly motions: Motions;
  readonly #controls: BackendControls;
  readonly #clock: CommandClock;
  /** By robot. */
  readonly #leases = new Map<string, Lease>();

  constructor(controls: BackendControls, clock: CommandClock) {
    this.#controls = controls;
    this.#clock = clock;
    this.motions = new Motions(controls, clock);
  }

  ruleOf(robot: string): DeclaredCommand | undefined {
    return unlessRefused(() => this.#controls.commands(robot))?.find(({ name }) => name === DRIVE);
  }

  leasesFor(client: Client | undefined): LeaseRow[] {
    return [...this.#leases].map(([robot, { client: holder }]) => ({
      robot,
      holder: holder === client ? "you" : "other",
      faults: holder === client ? this.motions.faultsOf(robot) : [],
    }));
  }

  /** A viewer's newest connection takes over its leases, so a reload or a reconnection keeps control. */
  handleConnect(client: Client): void {
    for (const [robot, lease] of this.#leases) {
      if (lease.client.id !== client.id) continue;
      this.motions.reset(robot);
      Object.assign(lease, { client, renewedAtMs: this.#clock.nowMs() });
    }
  }

  /** Call while the viewer shows this robot in a visible window. */
  renewLease(client: Client, robot: string): void {
    const lease = this.#leases.get(robot);
    if (lease?.client === client) lease.renewedAtMs = this.#clock.nowMs();
  }

  /** The viewer keeps its leases until they expire. */
  handleDisconnect(client: Client): void {
    for (const [robot, lease] of this.#leases) if (lease.client === client) this.motions.halt(robot);
  }

  take(client: Client, robot: string): void {
    if (!this.ruleOf(robot)) throw new EmberlinkError("not_allowed", `${robot} declares no "${DRIVE}" command`);
    const lease = this.#leases.get(robot);
    if (lease && lease.client !== client)
      throw new EmberlinkError("not_allowed", `another viewer has control of ${robot}`);
    if (!lease) this.#leases.set(robot, { client, renewedAtMs: this.#clock.nowMs() });
  }

  holds(client: Client, robot: string): boolean {
    return this.#leases.get(robot)?.client === client;
  }

  leave(client: Client, robot: string): void {
    if (!this.holds(client, robot)) return;
    this.motions.reset(robot);
    this.#leases.delete(robot);
  }

  halt(client: Client, robot: string): void {
    if (this.holds(client, robot)) this.motions.halt(robot, DRIVE);
  }

  drive(client: Client, { forward, turn, ...move }: Extract<ViewerMessage, { type: "drive" }>): void {
    const { robot } = move;
    if (!this.holds(client, robot))
      throw new EmberlinkError("not_allowed", `take control of ${robot} before driving it`);
    const rule = this.ruleOf(robot);
    if (!rule) throw new EmberlinkError("not_allowed", `${robot} declares no "${DRIVE}" command`);
    this.motions.move(rule, { forward, turn }, move);
  }

  /** Call about ten times a second. */
  tick(): void {
    this.motions.tick();
    const nowMs = this.#clock.nowMs();
    for (const [robot, lease] of this.#leases)
      if (nowMs - lease.renewedAtMs > LEASE_MS) this.leave(lease.client, robot);
  }
}
