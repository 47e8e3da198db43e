import { formatAddress, type PlannedPath } from "@emberlink/config";
import type { Address, Transmit, Warning } from "@emberlink/protocol";
import { absenceOf, faultOf } from "../net/interface-faults.js";
import { NetworkInterface } from "../net/network-interface.js";
import { NO_ANSWER_MS, openDirectUplink, type Uplink, type UplinkHooks } from "../net/uplink.js";
import { openRelayedUplink } from "../relay/relayed-uplink.js";
import type { Clock } from "../runtime/clock.js";

/** How often a path that stays down is polled while another works. Its name lookups may cross a metered radio. */
const SLOW_POLL_MS = 5000;

export interface PathUplinkSetup extends UplinkHooks {
  /** Exactly one of this and `relay` is set. */
  readonly to?: readonly Address[] | undefined;
  readonly relay?: Address | undefined;
  readonly key: Uint8Array;
  readonly clock: Clock;
  /** Whether the link has other paths. */
  readonly bonded: boolean;
}

/**
 * The uplink of one path, which follows the path's interface as it comes and goes. A radio that drops out for a moment
 * is routine, so its warnings wait until it has stayed down, and then bear its name.
 */
export class PathUplink {
  readonly #name: string;
  readonly #device: NetworkInterface | undefined;
  readonly #setup: PathUplinkSetup;
  /** The newest warning of each code that has not been passed on yet. */
  readonly #held = new Map<Warning["code"], Warning>();
  /** By the receiver's place in the list. */
  readonly #addresses = new Map<number, readonly Address[]>();
  #uplink!: Uplink;
  #everUp = false;
  #everPresent: boolean;
  #absenceReported = false;
  #downSinceMs: number | undefined;
  #slowPollAtMs = 0;

  private constructor(path: PlannedPath, device: NetworkInterface | undefined, setup: PathUplinkSetup) {
    this.#name = path.name;
    this.#device = device;
    this.#setup = setup;
    this.#everPresent = this.#present;
  }

  static async open(path: PlannedPath, setup: PathUplinkSetup): Promise<PathUplink> {
    const device = path.bound ? await NetworkInterface.named(path.name) : undefined;
    const self = new PathUplink(path, device, setup);
    const hooks: UplinkHooks = {
      onDatagram: setup.onDatagram,
      onAddresses: (addresses, receiver) => self.#setAddresses(addresses, receiver),
      warn: device || setup.bonded ? (warning) => void self.#held.set(warning.code, warning) : setup.warn,
    };
    self.#uplink = setup.relay
      ? openRelayedUplink(setup.relay, setup.key, setup.clock, hooks, device)
      : await openDirectUplink(setup.to!, hooks, device);
    self.#uplink.poll("waiting", setup.clock.now());
    return self;
  }

  send(transmit: Transmit): void {
    this.#uplink.send(transmit);
  }

  setKey(key: Uint8Array): void {
    this.#uplink.setKey?.(key);
  }

  /** Call a few times a second, with whether this path works and the receiver that the robot is on if any does. */
  poll(pathUp: boolean, receiver: number | undefined, nowMs: number): void {
    const linkUp = receiver !== undefined;
    if (this.#device?.refresh()) this.#handleDeviceChange(nowMs);
    if (pathUp) {
      if (this.#downSinceMs !== undefined) this.#held.clear();
      this.#everUp = true;
      this.#downSinceMs = undefined;
      this.#uplink.poll("up", nowMs);
      return;
    }
    const state = this.#everUp ? "lost" : "waiting";
    this.#downSinceMs ??= nowMs;
    const overdue = nowMs - this.#downSinceMs >= NO_ANSWER_MS[state];
    if (!linkUp || !overdue || nowMs >= this.#slowPollAtMs) this.#uplink.poll(state, nowMs);
    if (!overdue) this.#slowPollAtMs = nowMs;
    else if (nowMs >= this.#slowPollAtMs) this.#slowPollAtMs = nowMs + SLOW_POLL_MS;

    if (this.#present && overdue) this.#releaseWarnings(receiver);
    // A name that has never been seen may be misspelt, which the user should learn at once.
    else if (!this.#present && (overdue || !this.#everPresent)) this.#reportAbsence();
  }

  close(): Promise<void> {
    return this.#uplink.close();
  }

  get #present(): boolean {
    return this.#device?.present ?? true;
  }

  #setAddresses(addresses: readonly Address[], receiver: number): void {
    this.#addresses.set(receiver, addresses);
    this.#setup.onAddresses(this.#present ? addresses : [], receiver);
  }

  /** A new interface is given time to get its address and routes. */
  #handleDeviceChange(nowMs: number): void {
    this.#everPresent = true;
    this.#absenceReported = false;
    this.#downSinceMs = nowMs;
    for (const [receiver, addresses] of this.#addresses) this.#setAddresses(addresses, receiver);
  }

  #reportAbsence(): void {
    if (this.#absenceReported) return;
    this.#absenceReported = true;
    const { finding, remedy } = absenceOf(this.#name);
    this.#setup.warn({ code: "send_failed", message: `${finding}; ${remedy}; still trying` });
  }

  #releaseWarnings(receiver: number | undefined): void {
    const warnings = [...this.#held.values()];
    this.#held.clear();
    for (const warning of warnings) this.#setup.warn({ ...warning, message: this.#explain(warning, receiver) });
  }

  #explain({ code, message }: Warning, receiver: number | undefined): string {
    const { unanswered } = this.#uplink;
    const plain = `path ${this.#name}: ${message}`;
    if (code === "lookup_failed" || unanswered.length === 0) return plain;
    const fault = this.#device && faultOf(this.#name, unanswered);
    const cause = fault && `${fault.finding}; ${fault.remedy}`;
    if (code !== "no_answer" || receiver === undefined) return cause ? `${plain}; also, ${cause}` : plain;
    // The usual advice, about the receiver and its key, is wrong while another path reaches it.
    const advice = cause ?? "check this radio's signal, and that its network reaches that address";
    const where = formatAddress(this.#setup.to?.[receiver] ?? this.#setup.relay!);
    return `path ${this.#name}: nobody answers at ${where}, though another path works; ${advice}`;
  }
}
