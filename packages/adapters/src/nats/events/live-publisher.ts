import type { LinkEvent } from "@emberlink/link";
import type { Broker, Connection } from "../broker/broker.js";
import { eventSubject } from "../broker/subjects.js";
import { eventLine } from "./event-line.js";

/**
 * How much may be written that the server has not confirmed, before states wait and before other events are dropped.
 * More would carry more over a long round trip, but alerts share the connection, and queue behind all of it.
 */
const WINDOW_BYTES = { state: 128 << 10, event: 1 << 20 } as const;
/** The server is asked to confirm each time that this much has been written. */
const FLUSH_BYTES = 16 << 10;
/** States are gathered for this long into one write. A write for each costs a fleet's receiver a tenth of its time. */
const BATCH_MS = 25;
const MAX_WAITING_STATES = 65_536;

/** Gives a state with its present ages, or `undefined` if it should no longer be published. */
type StateNow = () => LinkEvent | undefined;

/** Publishes events at most once, and never faster than the server takes them. */
export class LivePublisher {
  published = 0;
  /** `replaced` counts states that gave way to a newer one. */
  readonly dropped = { replaced: 0, overflow: 0, disconnected: 0 };
  readonly #broker: Broker;
  /** A key keeps its place when its state is replaced, so all take turns. */
  readonly #waiting = new Map<string, StateNow>();
  /** States in order of arrival, each with its subject. */
  readonly #batch: [string, string][] = [];
  #batchTimer: NodeJS.Timeout | undefined;
  #unconfirmedBytes = 0;
  #unflushedBytes = 0;
  #warnedSlow = false;

  constructor(broker: Broker) {
    this.#broker = broker;
    broker.on("connect", () => {
      this.#unconfirmedBytes = this.#unflushedBytes = 0;
      this.#warnedSlow = false;
      this.#publishWaiting();
    });
    broker.on("disconnect", () => {
      this.dropped.disconnected += this.#batch.splice(0).length;
    });
  }

  get waiting(): number {
    return this.#waiting.size;
  }

  /**
   * Publishes it now or never, and returns which. A stop does not count against the window, which it is too small and rare
   * to fill.
   */
  publishEvent(event: LinkEvent): boolean {
    const { connection } = this.#broker;
    if (!connection) this.dropped.disconnected += 1;
    else if (this.#unconfirmedBytes < WINDOW_BYTES.event || event.type === "stop") {
      this.#writeBatch();
      return this.#write(connection, ...this.#encode(event));
    } else {
      this.dropped.overflow += 1;
      if (!this.#warnedSlow) this.#broker.warn("the server is too slow, so events are dropped; alerts are kept");
      this.#warnedSlow = true;
    }
    return false;
  }

  /** Publishes it now, or else publishes `later()` once there is room, unless the key has a newer state by then. */
  publishState(key: string, event: LinkEvent, later: StateNow): void {
    const { connection } = this.#broker;
    // Nothing waits while there is room.
    if (connection && this.#unconfirmedBytes < WINDOW_BYTES.state) this.#addToBatch(event);
    else if (this.#waiting.has(key)) {
      this.#waiting.set(key, later);
      this.dropped.replaced += 1;
    } else if (this.#waiting.size < MAX_WAITING_STATES) this.#waiting.set(key, later);
    else this.dropped.overflow += 1;
  }

  #publishWaiting(): void {
    this.#writeBatch();
    const { connection } = this.#broker;
    for (const [key, stateNow] of this.#waiting) {
      if (!connection || this.#unconfirmedBytes >= WINDOW_BYTES.state) return;
      this.#waiting.delete(key);
      const event = stateNow();
      if (event) this.#write(connection, ...this.#encode(event));
      else this.dropped.replaced += 1;
    }
  }

  #addToBatch(event: LinkEvent): void {
    this.#batch.push(this.#encode(event));
    this.#batchTimer ??= setTimeout(() => this.#writeBatch(), BATCH_MS);
  }

  #writeBatch(): void {
    clearTimeout(this.#batchTimer);
    this.#batchTimer = undefined;
    for (const [subject, line] of this.#batch.splice(0)) this.#write(this.#broker.connection!, subject, line);
  }

  /** The result counts against the window from now on. */
  #encode(event: LinkEvent): [subject: string, line: string] {
    const [subject, line] = [eventSubject(event.robot, event.type), eventLine(event, this.#broker.name)];
    const bytes = subject.length + Buffer.byteLength(line);
    this.#unconfirmedBytes += bytes;
    return [subject, line];
  }

  #write(connection: Connection, subject: string, line: string): boolean {
    const written = this.#broker.publish(subject, line);
    if (written) this.published += 1;
    else this.dropped.overflow += 1;
    this.#unflushedBytes += subject.length + Buffer.byteLength(line);
    if (this.#unflushedBytes >= FLUSH_BYTES) this.#flush(connection);
    return written;
  }

  #flush({ nats, signal }: Connection): void {
    const bytes = this.#unflushedBytes;
    this.#unflushedBytes = 0;
    const confirm = (): void => {
      if (signal.aborted) return;
      this.#unconfirmedBytes -= bytes;
      this.#publishWaiting();
    };
    // It fails only when the connection breaks, and the next one starts afresh.
    nats.flush().then(confirm, () => {});
  }
}
