import { EventEmitter } from "node:events";
import { codeOf } from "@emberlink/config";
import {
  type AcknowledgedEvent,
  type AlertEvent,
  Clock,
  monotonicMs,
  type Receiver,
  registryOf,
} from "@emberlink/link";
import type { JsMsg, StreamInfo } from "@nats-io/jetstream";
import type { AlertIdentity } from "../../alert-queue/stored-event.js";
import type { Broker, Connection } from "../broker/broker.js";
import { ensureStream, followStream } from "../broker/streams.js";
import type { ClusterAlerts, SharedAlert } from "../cluster.js";
import { alertKey, OpenAlerts } from "./open-alerts.js";
import { RecentKeys } from "./recent-keys.js";
import { readStreamMessage } from "./stream-message.js";
import { ALERTS_STREAM } from "./stream-plans.js";

/** An alert that arrives after more later acknowledgements than this may be taken for open. */
const REMEMBERED_ACKNOWLEDGEMENTS = 65_536;
/** This many alerts are emitted in one turn of the event loop, so that a long stream does not hold up the link. */
const EMITTED_AT_ONCE = 200;

interface KeptAlert extends Pick<SharedAlert, "robot" | "id" | "name"> {
  readonly alert: Omit<SharedAlert, "monotonicMs">;
  /** When it was raised, on this run's clock. */
  readonly madeAtMs: number;
  /** The reading of the stream that last found it. */
  foundBy?: Reading;
}

/** One pass through a stream from its start, which may span connections. */
interface Reading {
  /** When the stream was created. */
  readonly created: string;
  /** The last message that has been read. */
  sequence: number;
  reachedEnd: boolean;
}

export interface AlertPublisher {
  /** Called once for each alert that is acknowledged here. */
  acknowledged(event: AcknowledgedEvent): void;
  /** Called for an alert that is open here, and that the stream has never had. */
  missing(alert: AlertEvent): void;
}

/** The open alerts of this receiver and of the stream, which an acknowledgement from either closes in both. */
export class SharedAlerts
  extends EventEmitter<{ alert: [SharedAlert]; acknowledged: [AcknowledgedEvent] }>
  implements ClusterAlerts
{
  /** How many messages were unreadable, and how many open alerts had to make room. */
  readonly ignored = { unreadable: 0, overflow: 0 };
  readonly #receiver: Receiver;
  readonly #broker: Broker;
  readonly #publish: AlertPublisher;
  readonly #clock = new Clock();
  readonly #acknowledged = new RecentKeys(REMEMBERED_ACKNOWLEDGEMENTS);
  /** The open alerts that are not shown yet, since the unread part of the stream may acknowledge them. */
  readonly #hidden = new Set<KeptAlert>();
  readonly #open = new OpenAlerts<KeptAlert>((evicted) => {
    this.#hidden.delete(evicted);
    this.ignored.overflow += 1;
  });
  #reading: Reading = { created: "", sequence: 0, reachedEnd: false };
  /** The connection on which the stream has been read to its end. */
  #caughtUpOn: Connection | undefined;
  #closed = false;

  constructor(receiver: Receiver, broker: Broker, publish: AlertPublisher) {
    super();
    this.#receiver = receiver;
    this.#broker = broker;
    this.#publish = publish;
    receiver.on("acknowledged", this.#acknowledgeEverywhere);
    broker.whileConnected(`cannot read the stream ${ALERTS_STREAM.name}`, (connection) => this.#follow(connection));
  }

  get current(): boolean {
    return this.#caughtUp && this.#hidden.size === 0;
  }

  open(): SharedAlert[] {
    const shown = this.#open.all().filter((kept) => !this.#hidden.has(kept));
    return shown.sort((a, b) => a.madeAtMs - b.madeAtMs).map((kept) => this.#describe(kept));
  }

  /** Returns the name of an open alert. */
  nameOf(alert: AlertIdentity): string | undefined {
    return this.#open.get(alert)?.name;
  }

  acknowledge(robot: string, id: string): boolean {
    if (this.#acknowledgeLocally({ robot, id })) return true;
    if (this.#closed || !this.#open.get({ robot, id })) return false;
    this.#acknowledgeEverywhere({ type: "acknowledged", robot, id });
    return true;
  }

  /** Takes an alert that is open at this receiver. It may be given more than once. */
  addLocal({ monotonicMs: _, ...alert }: AlertEvent): void {
    if (this.#acknowledged.has(alertKey(alert))) {
      // The receiver's other listeners must get the alert before its acknowledgement.
      queueMicrotask(() => this.#acknowledgeLocally(alert));
      return;
    }
    const known = this.#open.get(alert);
    if (known && !this.#hidden.delete(known)) return;
    this.emit("alert", this.#describe(known ?? this.#keep({ ...alert, receiver: this.#broker.name })));
  }

  /** Takes an acknowledgement that is in the stream, or on its way there. */
  addAcknowledgement({ robot, id }: AlertIdentity): void {
    this.#acknowledged.add(alertKey({ robot, id }));
    this.#acknowledgeLocally({ robot, id });
    this.#remove({ robot, id });
  }

  /** The stream has just taken this alert, perhaps after the end of what is being read. */
  noteStored(alert: AlertIdentity): void {
    const kept = this.#open.get(alert);
    if (kept) kept.foundBy = this.#reading;
  }

  close(): void {
    this.#closed = true;
    this.#receiver.off("acknowledged", this.#acknowledgeEverywhere);
  }

  get #caughtUp(): boolean {
    return !this.#closed && this.#caughtUpOn?.signal.aborted === false;
  }

  readonly #acknowledgeEverywhere = (event: AcknowledgedEvent): void => {
    if (this.#acknowledged.add(alertKey(event))) this.#publish.acknowledged(event);
    this.#remove(event);
  };

  /** Returns whether the alert was open at this receiver. */
  #acknowledgeLocally({ robot, id }: AlertIdentity): boolean {
    const registry = registryOf(this.#receiver);
    if ((registry.sole ?? registry.find(robot))?.alerts.robotOf(id) !== robot) return false;
    try {
      return this.#receiver.acknowledge(robot, id);
    } catch (error) {
      // The receiver's next run finds the acknowledgement in the stream.
      if (codeOf(error) === "closed") return false;
      throw error;
    }
  }

  #remove({ robot, id }: AlertIdentity): void {
    const kept = this.#open.get({ robot, id });
    if (!kept) return;
    this.#open.delete(kept);
    if (!this.#hidden.delete(kept)) this.emit("acknowledged", { type: "acknowledged", robot, id });
  }

  async #follow(connection: Connection): Promise<void> {
    try {
      const stream = await ensureStream(connection, ALERTS_STREAM);
      await followStream(connection, stream, {
        resumeAfter: (info) => this.#resumeAfter(info),
        onMessage: (message) => void (this.#closed || connection.signal.aborted || this.#read(message)),
        onCurrent: () => {
          if (connection.signal.aborted) return;
          this.#caughtUpOn = connection;
          if (!this.#reading.reachedEnd) this.#publishMissing(stream);
          this.#reading.reachedEnd = true;
          this.#showHidden();
        },
      });
    } finally {
      if (this.#caughtUpOn === connection) this.#caughtUpOn = undefined;
    }
  }

  /** A stream that was made anew, or restored from a backup, uses the sequence numbers again. */
  #resumeAfter({ created, state }: StreamInfo): number {
    if (created !== this.#reading.created || state.last_seq < this.#reading.sequence)
      this.#reading = { created, sequence: 0, reachedEnd: false };
    return this.#reading.sequence;
  }

  /** A stream that has removed messages may have had the alert, and its consumers would then get it twice. */
  #publishMissing({ state }: StreamInfo): void {
    if (this.#closed || state.messages < state.last_seq) return;
    for (const alert of this.#receiver.openAlerts())
      if (this.#open.get(alert)?.foundBy !== this.#reading) this.#publish.missing(alert);
  }

  #read(message: JsMsg): void {
    this.#reading.sequence = message.seq;
    const event = readStreamMessage(message, Date.now());
    if (!event) {
      if (this.ignored.unreadable++ === 0)
        this.#broker.warn(
          `message ${message.seq} of ${ALERTS_STREAM.name} is no alert or acknowledgement; all such are ignored`,
        );
    } else if (event.type === "acknowledged") this.addAcknowledgement(event);
    else if (!this.#acknowledged.has(alertKey(event)))
      (this.#open.get(event) ?? this.#addFromStream(event)).foundBy = this.#reading;
  }

  #addFromStream(alert: KeptAlert["alert"]): KeptAlert {
    const isShown = this.current;
    const kept = this.#keep(alert);
    if (isShown) this.emit("alert", this.#describe(kept));
    else this.#hidden.add(kept);
    return kept;
  }

  #keep(alert: KeptAlert["alert"]): KeptAlert {
    const { robot, id, name, ageMs } = alert;
    const kept = { robot, id, name, alert, madeAtMs: this.#clock.now() - ageMs };
    this.#open.add(kept);
    return kept;
  }

  #showHidden(): void {
    let emitted = 0;
    for (const kept of this.#hidden) {
      if (!this.#caughtUp) return;
      if (emitted++ === EMITTED_AT_ONCE) {
        setImmediate(() => this.#showHidden());
        return;
      }
      this.#hidden.delete(kept);
      this.emit("alert", this.#describe(kept));
    }
  }

  #describe({ alert, madeAtMs }: KeptAlert): SharedAlert {
    const ageMs = Math.round(this.#clock.now() - madeAtMs);
    const ageMaxMs = ageMs + alert.ageMaxMs - alert.ageMs;
    return { ...alert, ageMs, ageMaxMs, monotonicMs: Math.floor(monotonicMs()) };
  }
}
