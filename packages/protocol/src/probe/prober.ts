import { type Established, HandshakeInitiator } from "../connection/handshake-initiator.js";
import type { CryptoSuite } from "../crypto/crypto-suite.js";
import type { Address, Endpoint, Transmit } from "../endpoint.js";
import { NEVER } from "../time.js";
import { readEnvelope } from "../wire/datagram.js";
import { paddedPacket } from "./padded.js";
import { PROBE_RECORDS, type ProbeRecord } from "./records.js";

/** The smallest probe that allows any echo. */
export const SMALL_PROBE_BYTES = 48;

const NO_FEATURES = 0;

export interface Probe {
  readonly bytes: number;
  readonly sentAtMs: number;
  echo?: ProbeRecord<"echo"> & { readonly roundTripMs: number };
}

/** A script yields this to wait. It resumes at `untilMs`, or as soon as `done` returns true. */
export interface Wait {
  readonly untilMs: number;
  done?(): boolean;
}

export type Script<Result = void> = Generator<Wait, Result, void>;

/** The operations that a script can use. */
export interface ProbeContext<Event> {
  readonly nowMs: number;
  /** The connection, once the handshake has completed. */
  readonly connection: Established | undefined;
  /** The wire version in the last handshake response, if it differs from ours. */
  readonly otherVersion: number | undefined;
  /** Drops any connection and sends a handshake initiation. Returns when the next one is due. */
  initiate(): number;
  send(bytes: number, fullEcho?: boolean): Probe;
  emit(event: Event): void;
}

export interface ProberSetup<Event> {
  readonly crypto: CryptoSuite;
  readonly key: Uint8Array;
  readonly addresses: readonly Address[];
  /** The script must send a bounded number of probes. */
  script(context: ProbeContext<Event>): Script;
}

/** The initiating end of a probe connection. It runs a script: a generator that reads sequentially but never blocks. */
export class Prober<Event> implements Endpoint<Event>, ProbeContext<Event> {
  nowMs: number;
  connection: Established | undefined;
  readonly #initiator: HandshakeInitiator;
  readonly #script: Script;
  /** By number. */
  readonly #probes: Probe[] = [];
  // The driver empties these two queues after every call.
  readonly #transmits: Transmit[] = [];
  readonly #events: Event[] = [];
  #wait: Wait;

  constructor({ crypto, key, addresses, script }: ProberSetup<Event>, nowMs: number) {
    this.nowMs = nowMs;
    this.#wait = { untilMs: nowMs };
    this.#initiator = new HandshakeInitiator(crypto, key, () => NO_FEATURES);
    this.#initiator.addresses = addresses;
    this.#script = script(this);
  }

  get otherVersion(): number | undefined {
    return this.#initiator.otherVersion;
  }

  initiate(): number {
    this.connection = undefined;
    this.#transmits.push(this.#initiator.initiate(this.nowMs));
    return this.#initiator.readyAtMs;
  }

  send(bytes: number, fullEcho: boolean = false): Probe {
    const { session, address } = this.connection!;
    const probe = { bytes, sentAtMs: this.nowMs };
    const number = this.#probes.push(probe) - 1;
    const packet = paddedPacket({ type: "probe", number, fullEcho, paddingBytes: 0 }, bytes, true)!;
    this.#transmits.push({ to: address, datagram: session.seal(packet)[0]!.datagram });
    return probe;
  }

  emit(event: Event): void {
    this.#events.push(event);
  }

  handleDatagram(datagram: Uint8Array, _from: Address, nowMs: number): void {
    const envelope = readEnvelope(datagram);
    if (envelope?.kind === "response") this.connection ??= this.#initiator.handleResponse(envelope, nowMs);
    if (this.connection) this.#initiator.abandon();
    const packet = envelope?.kind === "data" ? this.connection?.session.open(envelope, PROBE_RECORDS) : undefined;
    for (const record of (typeof packet === "object" ? packet.records : []) as ProbeRecord[]) {
      if (record.type !== "echo") continue;
      const probe = this.#probes[record.number];
      if (probe) probe.echo ??= { ...record, roundTripMs: nowMs - probe.sentAtMs };
    }
  }

  handleTimeout(nowMs: number): void {
    this.nowMs = nowMs;
    while (nowMs >= this.nextDeadline()) this.#wait = this.#script.next().value ?? { untilMs: NEVER };
  }

  /** A suspend spoils one round trip, which does not move the median. */
  handleSuspend(): void {}

  pollTransmit(): Transmit | undefined {
    return this.#transmits.shift();
  }

  pollEvent(): Event | undefined {
    return this.#events.shift();
  }

  nextDeadline(): number {
    return this.#wait.done?.() ? this.nowMs : this.#wait.untilMs;
  }
}
