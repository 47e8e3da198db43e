import type { AuditEntry, DeclaredCommand } from "@emberlink/link";
import { EmberlinkError } from "@emberlink/protocol";
import type { BackendControls } from "../backend.js";
import type { LeaseRow } from "../messages.js";
import { NEEDS_CONTROL } from "../refusals.js";
import { unlessRefused } from "../unless-refused.js";
import type { ViewerMessage } from "../viewer-message.js";
import { type CommandClock, Motions } from "./motions.js";

const DRIVE = "drive";
/** A viewer loses control once it has been hidden, hung, gone or showing another robot for this long. A reload takes far less. */
export const LEASE_MS = 10_000;
/** A request for control that the holder has not answered in this time counts as declined. */
export const REQUEST_MS = 30_000;

/** One connection of a viewer. Its `id` stays the same across a reload. */
export interface Client {
  readonly id: string;
  readonly user: string;
}

interface Request {
  /** An answer names it, and so cannot hand control to someone who asked a moment later. */
  readonly number: number;
  readonly client: Client;
  readonly atMs: number;
}

interface Lease {
  client: Client;
  renewedAtMs: number;
  /** Oldest first, with at most one for each connection. */
  requests: Request[];
}

type EndReason = Extract<AuditEntry, { action: "control_ended" }>["reason"];

/** Lets one viewer at a time drive each robot, under a lease, and halts a moving robot whenever that viewer stops driving. */
export class ControlLock {
  readonly motions: Motions;
  readonly #controls: BackendControls;
  readonly #clock: CommandClock;
  readonly #audit: (entry: AuditEntry) => void;
  /** By robot. */
  readonly #leases = new Map<string, Lease>();
  #requests = 0;

  constructor(controls: BackendControls, clock: CommandClock, audit: (entry: AuditEntry) => void = () => {}) {
    this.#audit = audit;
    this.#controls = controls;
    this.#clock = clock;
    this.motions = new Motions(controls, clock);
  }

  commandsOf(robot: string): readonly DeclaredCommand[] {
    return unlessRefused(() => this.#controls.commands(robot)) ?? [];
  }

  leasesFor(client: Client | undefined): LeaseRow[] {
    return [...this.#leases].map(([robot, { client: holder, requests }]) => ({
      robot,
      holder: holder === client ? "you" : "other",
      user: holder.user,
      request:
        requests
          .filter((request) => holder === client || request.client === client)
          .map(({ number, client: { user } }) => ({ number, user }))[0] ?? null,
      faults: holder === client ? this.motions.faultsOf(robot) : [],
      unhalted: this.motions.unhaltedOf(robot),
    }));
  }

  /** A viewer's newest connection takes over its leases, so a reload or a reconnection keeps control. */
  handleConnect(client: Client): void {
    for (const [robot, lease] of this.#leases) {
      if (lease.client.id !== client.id || lease.client.user !== client.user) continue;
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
    for (const [robot, lease] of this.#leases) {
      if (lease.client === client) this.motions.halt(robot);
      lease.requests = lease.requests.filter((request) => request.client !== client);
    }
  }

  /** Ends the leases on robots that have moved to another receiver. */
  endMoved(hasMoved: (robot: string) => boolean): void {
    for (const robot of this.#leases.keys()) if (hasMoved(robot)) this.#end(robot, "moved");
  }

  /** Ends a user's leases at once, or everyone's. */
  endLeases(reason: EndReason, user?: string): void {
    for (const [robot, { client }] of this.#leases) if ((user ?? client.user) === client.user) this.#end(robot, reason);
  }

  take(client: Client, robot: string): void {
    if (!this.commandsOf(robot).some(({ name, control }) => name === DRIVE || control))
      throw new EmberlinkError("not_allowed", `${robot} declares no "${DRIVE}" command and no controls`);
    const lease = this.#leases.get(robot);
    if (lease && lease.client !== client)
      throw new EmberlinkError("not_allowed", `another viewer has control of ${robot}`);
    if (!lease) this.#grant(client, robot);
  }

  /** Takes control from whoever has it. */
  seize(client: Client, robot: string): void {
    if (this.#leases.has(robot) && !this.holds(client, robot)) this.#transfer(robot, client, "taken");
    else this.take(client, robot);
  }

  /** Asks the holder for control. If nobody has it any longer, this takes it. */
  ask(client: Client, robot: string): void {
    const lease = this.#leases.get(robot);
    if (!lease || lease.client === client) this.take(client, robot);
    else if (!lease.requests.some((request) => request.client === client)) {
      lease.requests.push({ number: ++this.#requests, client, atMs: this.#clock.nowMs() });
      this.#audit({ action: "control_requested", robot, user: client.user });
    }
  }

  answer(client: Client, { robot, request: number, granted }: Extract<ViewerMessage, { type: "answer" }>): void {
    const lease = this.#leases.get(robot);
    const request = lease?.client === client && lease.requests.find((each) => each.number === number);
    if (!request) throw new EmberlinkError("not_allowed", "that request for control no longer stands");
    lease.requests = lease.requests.filter((each) => each !== request);
    if (granted) this.#transfer(robot, request.client, "handed_over");
  }

  holds(client: Client, robot: string): boolean {
    return this.#leases.get(robot)?.client === client;
  }

  leave(client: Client, robot: string): void {
    if (this.holds(client, robot)) this.#end(robot, "left");
  }

  halt(client: Client, robot: string): void {
    if (this.holds(client, robot)) this.motions.halt(robot, DRIVE);
  }

  drive(client: Client, { forward, turn, ...move }: Extract<ViewerMessage, { type: "drive" }>): void {
    const { robot } = move;
    if (!this.holds(client, robot))
      throw new EmberlinkError("not_allowed", `${NEEDS_CONTROL} ${robot} before driving it`);
    const rule = this.commandsOf(robot).find(({ name }) => name === DRIVE);
    if (!rule) throw new EmberlinkError("not_allowed", `${robot} declares no "${DRIVE}" command`);
    this.motions.move(rule, { forward, turn }, move);
  }

  /** Call about ten times a second. */
  tick(): void {
    this.motions.tick();
    const nowMs = this.#clock.nowMs();
    for (const [robot, lease] of this.#leases) {
      lease.requests = lease.requests.filter(({ atMs }) => nowMs - atMs <= REQUEST_MS);
      if (nowMs - lease.renewedAtMs > LEASE_MS) this.#end(robot, "away");
    }
  }

  #grant(client: Client, robot: string, from?: string): void {
    this.#leases.set(robot, { client, renewedAtMs: this.#clock.nowMs(), requests: [] });
    this.#audit({ action: "control_taken", robot, user: client.user, ...(from !== undefined && { from }) });
  }

  #transfer(robot: string, to: Client, reason: EndReason): void {
    const from = this.#leases.get(robot)!.client.user;
    this.#end(robot, reason);
    this.#grant(to, robot, from);
  }

  #end(robot: string, reason: EndReason): void {
    const { user } = this.#leases.get(robot)!.client;
    this.motions.reset(robot);
    this.#leases.delete(robot);
    this.#audit({ action: "control_ended", robot, user, reason });
  }
}
