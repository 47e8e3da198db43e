import type { Address, Endpoint, Transmit } from "../endpoint.js";
import type { NoticeLane } from "../parcel/notice-lane.js";
import { RecentMap } from "../recent-map.js";
import { countRefusal, noRefusals, type Refusal, type RefusalCounts } from "../refusals.js";
import type { CryptoSuite } from "../secure/crypto-suite.js";
import { hex } from "../wire/bytes.js";
import { DEFAULT_STREAM, IDLE_TIMEOUT_MS } from "../wire/constants.js";
import { type EnvelopeOf, readEnvelope } from "../wire/datagram.js";
import type { RobotState } from "../wire/records.js";
import type { StreamState } from "../wire/stream-records.js";
import type { ReceiverEvent } from "./events.js";
import { Gate } from "./gate.js";
import { InboundConnection } from "./inbound-connection.js";
import { SenderHistory } from "./sender-history.js";
import { SiteExchange } from "./site-exchange.js";
import { StrangerWatch } from "./stranger-watch.js";

/** Three of an idle robot's heartbeats, and some jitter. */
const LOST_AFTER_MS = 1500;
const MAX_REMEMBERED_SENDERS = 8;
const NO_STREAMS = { first: DEFAULT_STREAM, all: [] } as const;

export interface ReceiverSetup {
  readonly crypto: CryptoSuite;
  readonly key: Uint8Array;
  /** By robot: the ids of the stops that held when an earlier run ended. */
  readonly heldStops?: ReadonlyMap<string, string>;
}

export type RobotView =
  | { readonly link: "waiting" }
  | { readonly link: "lost"; readonly robot: string }
  | { readonly link: "up"; readonly robot: string; readonly address: Address; readonly state: RobotState | undefined };

/** The operator's end of the link. */
export class ReceiverEndpoint implements Endpoint<ReceiverEvent> {
  readonly exchange: SiteExchange;
  readonly #crypto: CryptoSuite;
  readonly #gate: Gate;
  readonly #strangers = new StrangerWatch();
  readonly #histories = new RecentMap<string, SenderHistory>(MAX_REMEMBERED_SENDERS);
  readonly #refused = noRefusals();
  // The driver empties these two after every call, so they never hold more than one datagram gives rise to.
  readonly #transmits: Transmit[] = [];
  readonly #events: ReceiverEvent[] = [];
  #connection: InboundConnection | undefined;
  #robot: string | undefined;
  #nextOrder = 0;
  /** As earlier connections of this robot told them. They stand until this one tells its own. */
  #lastStreams: { readonly first: string; readonly all: readonly StreamState[] } = NO_STREAMS;

  constructor({ crypto, key, heldStops = new Map() }: ReceiverSetup, nowMs: number) {
    this.#crypto = crypto;
    this.exchange = new SiteExchange(crypto, heldStops, (event) => this.#events.push(event));
    this.#gate = new Gate(crypto, key, this.exchange.instance, nowMs);
  }

  /** How many datagrams were ignored, by reason. */
  get refused(): Readonly<RefusalCounts> {
    return this.#refused;
  }

  /** To the robot that connected last. They are dropped if one of another name takes its place. */
  get notices(): NoticeLane {
    return this.exchange.post.notices;
  }

  /** The one that connected last. */
  get robot(): string | undefined {
    return this.#robot;
  }

  /** The stream that is meant where none is named. */
  get firstStream(): string {
    return this.#connection?.streams.first ?? this.#lastStreams.first;
  }

  /** As the robot last told them, in its order. */
  get streams(): readonly StreamState[] {
    const told = this.#connection?.streams.states(this.#connection.state?.camera ?? "none");
    return told?.length ? told : this.#lastStreams.all;
  }

  view(nowMs: number): RobotView {
    const connection = this.#connection;
    if (this.#robot === undefined) return { link: "waiting" };
    if (!connection || nowMs - connection.heardAtMs > LOST_AFTER_MS) return { link: "lost", robot: this.#robot };
    return { link: "up", robot: this.#robot, address: connection.address, state: connection.state };
  }

  handleDatagram(datagram: Uint8Array, from: Address, nowMs: number): void {
    const envelope = readEnvelope(datagram);
    let refusal: Refusal | undefined = "malformed";
    if (envelope?.kind === "call") refusal = this.#handleCall(envelope, from, nowMs);
    else if (envelope?.kind === "data") refusal = this.#handleData(envelope, from, nowMs);
    countRefusal(this.#refused, refusal);
  }

  handleTimeout(nowMs: number): void {
    this.exchange.handleTimeout(nowMs);
    if (this.#connection && nowMs >= this.#connection.heardAtMs + IDLE_TIMEOUT_MS) this.#disconnect();
  }

  handleSuspend(): void {
    this.#disconnect();
    this.#gate.forgetHalfOpen();
  }

  pollTransmit(nowMs: number): Transmit | undefined {
    // A slice that is still among the events may yet be refused.
    if (this.#connection && this.#events.length === 0) this.#transmits.push(...this.#connection.downlink.poll(nowMs));
    return this.#transmits.shift();
  }

  pollEvent(): ReceiverEvent | undefined {
    return this.#events.shift();
  }

  nextDeadline(): number {
    return Math.min(this.exchange.timerAtMs, this.#connection?.downlink.readyAtMs ?? Number.POSITIVE_INFINITY);
  }

  #handleCall(call: EnvelopeOf<"call">, from: Address, nowMs: number): Refusal | undefined {
    const answer = this.#gate.answer(call, from, nowMs);
    if (typeof answer !== "string") {
      this.#transmits.push({ to: from, datagram: answer });
      return undefined;
    }
    if (!this.#gate.knowsKeyOf(call) && this.#strangers.worthTelling(from.host, call.keyHint, nowMs)) {
      this.#events.push({ type: "stranger", from });
    }
    return answer;
  }

  #handleData(data: EnvelopeOf<"data">, from: Address, nowMs: number): Refusal | undefined {
    const current = this.#connection?.session.connectionId === data.connectionId ? this.#connection : undefined;
    const halfOpen = current ? undefined : this.#gate.halfOpen(data.connectionId);
    const packet = (current ?? halfOpen)?.session.open(data) ?? "unauthentic";
    if (typeof packet === "string") return packet;

    if (halfOpen) {
      // Until the robot has said who it is, nothing is acknowledged, so it sends everything again.
      const hello = packet.records.find((record) => record.type === "hello");
      if (!hello) return undefined;
      this.#disconnect();
      this.#gate.confirm(data.connectionId);
      if (hello.name !== this.#robot) this.#lastStreams = NO_STREAMS;
      this.#robot = hello.name;
      this.exchange.handleConnect(hello.name, hex(hello.instance));
      const setup = {
        exchange: this.exchange,
        crypto: this.#crypto,
        robot: hello.name,
        history: this.#historyOf(hex(hello.instance)),
        firstOrder: this.#nextOrder,
        emit: (event: ReceiverEvent): void => void this.#events.push(event),
      };
      this.#connection = new InboundConnection(setup, halfOpen, nowMs);
    }
    this.#connection?.handlePacket(packet, from, nowMs);
    // Going silent makes the robot call again, which starts both clocks afresh.
    if (this.#connection?.clockBroken(nowMs)) this.#disconnect();
    return undefined;
  }

  #historyOf(instance: string): SenderHistory {
    return this.#histories.set(instance, this.#histories.get(instance) ?? new SenderHistory(instance));
  }

  #disconnect(): void {
    this.#lastStreams = { first: this.firstStream, all: this.streams };
    this.#nextOrder = this.#connection?.nextOrder ?? this.#nextOrder;
    this.#connection = undefined;
  }
}
